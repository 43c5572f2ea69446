"""Daily and monthly caps on what the workspace, a channel and a person spend."""

from dataclasses import dataclass

from bot.settings import Settings, variable
from storage.directory import Mark
from storage.places import Place
from storage.spending import Purse, purses
from storage.store import Store

WARNING_SHARE = 0.8
_WHOSE = {"workspace": "this workspace's", "channel": "this channel's", "person": "your"}


@dataclass(frozen=True, slots=True)
class Standing:
    purse: Purse
    spent: float
    cap: float

    @property
    def named(self) -> str:
        amount = f"${self.cap:,.2f}" if self.cap >= 0.01 else f"${self.cap:g}"
        return f"{_WHOSE[self.purse.owner]} {self.purse.period} spending cap of {amount}"

    @property
    def notice(self) -> str:
        when = "at midnight UTC" if self.purse.period == "daily" else "on the first of the month"
        setting = variable(f"{self.purse.owner}_{self.purse.period}_cap")
        return f"{self.named} is used up. It starts again {when}, or whoever runs Baton can raise `{setting}`"


async def standings(store: Store, settings: Settings, place: Place, person: str, now: float) -> list[Standing]:
    caps = settings.of(place.channel)
    spent = await store.spending.of(purses(place, person, now))
    return [Standing(purse, spent[purse], getattr(caps, f"{purse.owner}_{purse.period}_cap")) for purse in spent]


async def warning(tx: Store, before: list[Standing], dollars: float) -> str:
    """Each cap is warned of once in its period."""
    near = []
    for standing in before:
        mark = f"warned.{standing.purse.key}.{standing.cap:g}"
        if standing.spent + dollars >= WARNING_SHARE * standing.cap and not await tx.marks.get(mark):
            await tx.marks.put(Mark(mark, "yes"))
            near.append(standing.named)
    return f"_⚠️ Over {WARNING_SHARE:.0%} of {' and '.join(near)} is used._" if near else ""
