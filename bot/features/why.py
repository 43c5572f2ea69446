"""`why`: what the last answer was given, what it cited and did, and what its checks changed."""

import json
from dataclasses import dataclass
from datetime import tzinfo

from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, action, actions_of
from bot.core import Core
from bot.errors import UsageError
from bot.prompt.citations import SourcedMessage, cited_in, sourced
from bot.prompt.loaded import pointed_at_by
from bot.prompt.sources import MemorySource
from bot.runtime.directory import Directory
from bot.text.strings import plain, shorten
from bot.text.times import zone
from bot.transcript.exchanges import answer_of
from bot.transcript.provenance import as_shown
from storage.conversation.steps import ToolCall, ToolResult, blocks_in
from storage.conversation.threads import Thread
from storage.conversation.turns import CheckKind, CheckNote, Turn, TurnOutcome

LISTED = 8
EXCERPT = 100
CHECKS: dict[str, str] = {
    CheckKind.ASKED_TO_ACT: "The model had changed nothing, and was told so",
    CheckKind.SENT_BACK: "A first reply went back to the model, since its sources did not bear it out",
    CheckKind.QUOTED: "A sentence did not hold, so its source is quoted in its place",
    CheckKind.ATTACHED: "The model cited nothing for a sentence, so I added its source",
    CheckKind.NO_SOURCE: "I found no source for the answer, and said so",
    CheckKind.PROMISE_REMOVED: "I took out a claim or a promise that nothing stood behind",
    CheckKind.CLAIM_WITHHELD: "No change was made, so I left out what the model said about it",
    CheckKind.REPEAT_LEFT_OUT: "The model's reply only repeated the receipt, so I left it out",
}


async def register(core: Core) -> None:
    why = WhyCommand(core.directory, core.sources.memory, core.settings.timezone)
    core.commands.add(*actions_of(why))


@dataclass(frozen=True)
class WhyCommand:
    """Explains the last answer from its records. It calls no model, and shows only what may still be read here."""

    directory: Directory
    memory: MemorySource
    timezone: str

    @action("why", Effect.SHOWS)
    async def run(self, call: CommandCall) -> Receipt:
        """Show what the last answer was given, cited and did."""
        store = call.job.db.read
        here = call.channel
        local = zone(call.person, self.timezone)
        thread, turn = await _last_answer(call)
        earlier = (await store.turns.many([number for number in thread.context.turns if number < turn.id])).values()
        recalled = [*pointed_at_by(turn), *turn.notes.recalled]
        given = {
            number
            for other in [*earlier, turn]
            for number in (*pointed_at_by(other), *other.notes.recalled, *other.sources.messages, *other.messages)
        }
        shown = await as_shown(turn, here, store, self.directory.channel)
        cited = [number for number in cited_in(answer_of(shown)) if number in given]
        found = sorted(turn.sources.messages.difference(recalled, *(turn.notes.recalled for turn in earlier)))
        checked = [number for note in turn.notes.checks for number in note.messages]
        stored = await store.messages.many({*cited, *recalled, *found, *checked})
        sources = await sourced(self.directory, stored.values(), here)

        def listed(numbers: list[int]) -> list[str]:
            return _listed([sources[number] for number in numbers if number in sources], local)

        sections = {
            "Cited": listed(cited) or ["No message."],
            "Given": await self._context(call, thread, turn),
            "Recalled for it": listed(recalled[::-1]),
            "Found by its tools": listed(found[::-1]),
            "Did": _calls(turn, with_arguments=shown is turn) or ["Used no tool."],
            "Checks": [_check(note, sources, local) for note in turn.notes.checks] or ["They changed nothing."],
        }
        parts = (
            "\n".join([f"**{name}**", *(f"- {line}" for line in lines)]) for name, lines in sections.items() if lines
        )
        return Receipt("\n\n".join(parts))

    async def _context(self, call: CommandCall, thread: Thread, turn: Turn) -> list[str]:
        store = call.job.db.read
        context = thread.context
        turns = [*(await store.turns.many([number for number in context.turns if number < turn.id])).values(), turn]
        added = [number for turn in turns if turn.id >= context.reset_at[0] for number in turn.notes.memory]
        stored = await store.entries.many(context.memory + added)
        entries = sorted(entry.id for entry in await self.memory.readable(list(stored.values()), call.channel))
        numbers = ", ".join(f"#{number}" for number in entries[-LISTED:])
        lines = [f"Messages of this thread: {sum(len(turn.messages) for turn in turns)}"]
        if context.summary:
            lines.append("A summary of its earlier turns")
        if len(entries) > LISTED:
            numbers = f"… {numbers}"
        if entries:
            lines.append(f"Memory entries: {len(entries)} ({numbers})")
        if context.ledger:
            lines.append(f"Results of other threads: {len(context.ledger)}")
        if turn.notes.references:
            lines.append(f"Links and references: {len(turn.notes.references)}")
        has_profile = any(other.notes.profiles.get(person) for other in turns for person in turn.askers)
        if has_profile:
            lines.append("The asker's profile")
        return lines


async def _last_answer(call: CommandCall) -> tuple[Thread, Turn]:
    """The thread's last answer. Outside a thread, that of the channel's latest."""
    store = call.job.db.read
    thread = await store.threads.at(call.place)
    if not thread and (not call.place.thread or (call.typed and call.typed.id == call.place.thread)):
        thread = next(iter(await store.threads.recent(call.place, 1)), None)
    turns = (await store.turns.since(thread.id, 0)) if thread else []
    ended = [turn for turn in turns if turn.outcome != TurnOutcome.OPEN]
    if not thread or not ended:
        raise UsageError("I haven't answered anything here yet.")
    return thread, ended[-1]


def _listed(sources: list[SourcedMessage], local: tzinfo) -> list[str]:
    lines = [
        f"{other.cited(local)}: {plain(shorten(other.message.text[:1_000], EXCERPT))}" for other in sources[:LISTED]
    ]
    if len(sources) > LISTED:
        lines.append(f"… and {len(sources) - LISTED} more")
    return lines


def _check(note: CheckNote, sources: dict[int, SourcedMessage], local: tzinfo) -> str:
    links = "; ".join(sources[number].cited(local) for number in note.messages[:LISTED] if number in sources)
    return f"{CHECKS[note.kind]}: {links}" if links else f"{CHECKS[note.kind]}."


def _calls(turn: Turn, with_arguments: bool) -> list[str]:
    failed = {result.call_id for result in blocks_in(turn.steps, ToolResult) if result.is_error}
    lines = []
    for call in blocks_in(turn.steps, ToolCall):
        line = plain(call.name[:64])
        if with_arguments and call.arguments:
            values = [value if isinstance(value, str) else json.dumps(value) for value in call.arguments.values()]
            line += f": {plain(shorten(', '.join(values)[:1_000], EXCERPT))}"
        if call.id in failed:
            line += " (it failed)"
        lines.append(line)
    return lines
