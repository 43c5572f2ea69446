"""`model`: which model answers in a channel, and an admin's choice of another."""

from collections.abc import Collection
from dataclasses import dataclass

from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, action
from bot.errors import UsageError
from bot.model.client import ModelClient
from bot.model.provider import Models
from bot.platform import Button
from bot.text.strings import nearest

DEFAULT = "default"
MOST_BUTTONS = 5


@dataclass(frozen=True)
class ModelCommands:
    """Shows and picks a channel's model."""

    client: ModelClient

    @action("model", Effect.READS)
    async def show(self, call: CommandCall) -> Receipt:
        """Show this channel's model."""
        router = self.client.router
        channel = call.channel.id
        await router.refresh(call.place)
        configured = router.configured(channel)
        if router.missing(channel):
            lines = [f"`{router.missing(channel)}` was chosen here but is no longer set up."]
            others = list(configured.choices)
        else:
            models = router.of(channel)
            lines = [f"This channel uses {self.client.described(models.main)}", *_others(models)]
            others = [name for name in configured.choices if name != models.main.full_name]
        if others:
            names = ", ".join(f"`{name}`" for name in others)
            lines.append(f"An admin can pick {names} with {call.spelled('model NAME')}.")
        if router.picked(channel):
            usual = router.inherited(channel) or configured.main.full_name
            lines.append(f"{call.spelled(f'model {DEFAULT}')} goes back to `{usual}`.")
        offered = others if call.person.is_admin and len(others) <= MOST_BUTTONS else []
        buttons = tuple(Button(name, f"model {name}") for name in offered if len(name) < 70)
        return Receipt("\n".join(lines), buttons=buttons)

    @action("model")
    async def choose(self, call: CommandCall, name: str) -> Receipt:
        """Pick another model for this channel, or `default` (admins)."""
        if not call.person.is_admin:
            raise UsageError("Only an admin can change a channel's model.")
        router = self.client.router
        channel = call.channel.id
        await router.refresh(call.place)
        configured = router.configured(channel)
        wanted = name.strip("`\"'.?!")
        chosen = "" if wanted.casefold() == DEFAULT else _named(call, wanted, configured.choices)
        before = router.of(channel)
        after = configured.choices.get(chosen or router.inherited(channel), configured)
        lines = [f"This channel now uses {self.client.described(after.main)}", *_others(after)]
        if before.main.is_local and not after.main.is_local:
            lines.append("⚠️ It is not local: this channel's threads, earlier ones too, now leave your own machines.")
        undo = Button("Undo", f"model {router.picked(channel) or DEFAULT}")
        # These run, last first, once the commit has ended. The choice may change where the channel's words may go.
        call.commit.push_async_callback(call.job.directory.channel, call.place.workspace, channel, fresh=True)
        call.commit.push_async_callback(router.reload)
        commit = await call.begin()
        await router.choose(commit.tx, channel, chosen)
        return Receipt("\n".join(lines), undo=undo)


def _others(models: Models) -> list[str]:
    lines = []
    if models.helper != models.main:
        lines.append(f"- Summaries and other side calls: `{models.helper.full_name}`")
    if models.fallback:
        lines.append(f"- During an outage: `{models.fallback.full_name}`")
    return lines


def _named(call: CommandCall, wanted: str, choices: Collection[str]) -> str:
    """A full name, or a part that only one of them has."""
    part = wanted.casefold().removeprefix("anthropic/")
    exact = [name for name in choices if name.casefold() == part]
    found = exact or [name for name in choices if part in name.casefold()]
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"That could be {' or '.join(f'`{name}`' for name in found)}. Give the whole name.")
    guess = nearest(wanted, choices)
    raise call.unknown("model", wanted, guess and f"model {guess}", "model")
