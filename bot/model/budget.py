"""Daily and monthly caps on what the installation, a workspace, a channel and a person spend."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from bot.clock import Clock
from bot.model.provider import ModelFailure
from bot.settings import Settings, variable
from storage.database import Database
from storage.places import Place
from storage.store import Store
from storage.usage import BudgetKey, budget_keys

WARNING_SHARE = 0.8
MOST_BUDGETS = 10_000  # that are kept in memory
_WHOSE = {
    "installation": "the whole installation's",
    "workspace": "this workspace's",
    "channel": "this channel's",
    "person": "your",
}


class CapReached(ModelFailure):
    """A spending cap is used up."""


@dataclass(frozen=True, slots=True)
class CapUsage:
    """How much of one spending cap is used."""

    budget: BudgetKey
    spent: float
    cap: float

    @property
    def named(self) -> str:
        amount = f"${self.cap:,.2f}" if self.cap >= 0.01 else f"${self.cap:g}"
        return f"{_WHOSE[self.budget.owner]} {self.budget.period} spending cap of {amount}"

    @property
    def notice(self) -> str:
        when = "at midnight UTC" if self.budget.period == "daily" else "on the first of the month"
        setting = cap_variable(self.budget.owner, self.budget.period)
        return f"{self.named} is used up. It starts again {when}, or whoever runs Baton can raise `{setting}`"


def cap_of(settings: Settings, owner: str, period: str, channel: str = "") -> float:
    """One cap in dollars. Unless it is set, the installation's is twice a workspace's."""
    cap: float | None = getattr(settings.of(channel), _cap_field(owner, period))
    if cap is None:
        return 2 * cap_of(settings, "workspace", period)
    return cap


def cap_variable(owner: str, period: str) -> str:
    """The name in the environment of one cap's setting."""
    return variable(_cap_field(owner, period))


def _cap_field(owner: str, period: str) -> str:
    return f"{period}_cap" if owner == "installation" else f"{owner}_{period}_cap"


async def cap_usage(store: Store, settings: Settings, place: Place, person: str, now: float) -> list[CapUsage]:
    spent = await store.spending.of(budget_keys(place, person, now))
    return [CapUsage(key, spent[key], cap_of(settings, key.owner, key.period, place.channel)) for key in spent]


@dataclass(eq=False)
class Allowance:
    """Permission for one model call, given after the budget check."""

    caps: list[CapUsage]  # before it
    expected: float  # dollars
    spent: float = 0  # the caller sets it
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class CapGuard:
    """Checks the caps as each call starts, and counts the calls whose bills are not stored yet."""

    def __init__(self, db: Database, settings: Settings, clock: Clock) -> None:
        self._db = db
        self._settings = settings
        self._clock = clock
        self._running: dict[BudgetKey, list[Allowance]] = {}
        self._spent_at_least: dict[BudgetKey, float] = {}

    @asynccontextmanager
    async def allowing(
        self, place: Place, person: str, expected: float, on_wait: Callable[[], None]
    ) -> AsyncIterator[Allowance]:
        """Give permission for one model call, after checking the caps.

        While calls in progress may use up a cap, this one waits to see if they do.
        """
        while True:
            stored = await cap_usage(self._db.read, self._settings, place, person, self._clock.now())
            caps = [replace(other, spent=self._spent(other)) for other in stored]
            reached = next((other for other in caps if other.spent >= other.cap), None)
            if reached:
                raise CapReached(reached.notice)
            near = next(filter(self._is_near, caps), None)
            if not near:
                break
            on_wait()
            await self._running[near.budget][0].ended.wait()
        allowance = Allowance(caps, expected)
        for usage in caps:
            self._running.setdefault(usage.budget, []).append(allowance)
        try:
            yield allowance
        finally:
            self._end(allowance)

    def _spent(self, usage: CapUsage) -> float:
        return max(usage.spent, self._spent_at_least.get(usage.budget, 0))

    def _is_near(self, usage: CapUsage) -> bool:
        return usage.spent + sum(allowance.expected for allowance in self._running.get(usage.budget, ())) >= usage.cap

    def _end(self, allowance: Allowance) -> None:
        if len(self._spent_at_least) > MOST_BUDGETS:
            self._spent_at_least.clear()
        for usage in allowance.caps:
            self._spent_at_least[usage.budget] = self._spent(usage) + allowance.spent
            self._running[usage.budget].remove(allowance)
            if not self._running[usage.budget]:
                del self._running[usage.budget]
        allowance.ended.set()


async def warning(tx: Store, before: list[CapUsage], dollars: float, now: float) -> str:
    """A warning of the caps that this call brought near. Each is given once in its period."""
    near = []
    for usage in before:
        is_near = usage.spent + dollars >= WARNING_SHARE * usage.cap
        if is_near and not await tx.cap_warnings.was_given(usage.budget.key, usage.cap, "asker"):
            await tx.cap_warnings.note(usage.budget.key, usage.cap, "asker", now)
            near.append(usage.named)
    if near:
        return f"_⚠️ Over {WARNING_SHARE:.0%} of {' and '.join(near)} is used._"
    return ""
