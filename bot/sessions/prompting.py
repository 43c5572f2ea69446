"""Builds a turn's request. Between resets it only grows, which keeps the cache warm and thinking blocks valid."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime

from bot.clock import Clock
from bot.memory.instructions import instructions
from bot.memory.reading import Reader
from bot.model.client import Block, Request
from bot.model.endpoint import Endpoint
from bot.sessions import transcript
from bot.sessions.layout import Material, lay_out, lay_out_simply
from bot.settings import Settings
from bot.text import tokens
from bot.times import zone
from bot.tools.tool import Scene
from storage.database import Database
from storage.threads import Context

LEDGER_LINES = 6
# Shares of the context budget.
MEMORY_SHARE = 0.15
MESSAGE_SHARE = 0.25
CHATTER_SHARE = 0.2


def digest(request: Request, length: int) -> str:
    parts = request.tools, request.system, request.messages[:length]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def record(context: Context, request: Request) -> None:
    """Remember what was sent. Any later change to it, whatever the cause, is then noticed and resets the prompt."""
    context.length = len(request.messages)
    context.digest = digest(request, context.length)


@dataclass(frozen=True)
class Prompter:
    db: Database
    reader: Reader
    settings: Settings
    endpoint: Endpoint
    clock: Clock

    def budget(self, channel: str) -> int:
        return min(self.settings.of(channel).context_budget, self.endpoint.window * 9 // 10)

    async def build(self, scene: Scene, tools: list[Block]) -> Request:
        """Changes the scene's thread and turn, which the caller saves with the reply."""
        context, turn = scene.thread.context, scene.turn
        is_new = turn.id not in context.turns
        if is_new:
            context.turns.append(turn.id)
        material = await self._load(scene)
        if not context.digest or digest(self._lay_out(material, tools), context.length) != context.digest:
            await self._reset(scene, material)
        elif is_new:
            await self._add_new_memory(scene, material)
        if is_new:
            self._leave_out_old_chatter(scene, material)
        if not turn.steps:
            await self._add_notes(scene, material)
        return self._lay_out(material, tools)

    def _lay_out(self, material: Material, tools: list[Block]) -> Request:
        return lay_out(material, tools) if self.endpoint.capable else lay_out_simply(material)

    async def _load(self, scene: Scene) -> Material:
        context, store = scene.thread.context, self.db.read
        exchanges = await transcript.load(store, context.turns, scene.turn)
        notes = [exchange.turn.notes for exchange in exchanges if exchange.turn.id >= context.reset_at[0]]
        ids = context.memory + [n for note in notes for ids in (note.memory, *note.profiles.values()) for n in ids]
        entries = await self.reader.readable(list((await store.entries.many(ids)).values()), scene.channel)
        ledger = await store.threads.many(context.ledger)
        summary = await store.summaries.get(context.summary) if context.summary else None
        return Material(
            context,
            instructions(self.settings.home, scene.channel),
            {entry.id: entry for entry in entries},
            [ledger[number] for number in context.ledger if number in ledger],
            summary.text if summary else "",
            exchanges,
            int(self.budget(scene.channel.id) * MESSAGE_SHARE),
        )

    async def _reset(self, scene: Scene, material: Material) -> None:
        context, turn = scene.thread.context, scene.turn
        context.reset_at, context.memory_time, turn.notes.memory = (turn.id, len(turn.steps)), self.clock.now(), []
        entries = await self.reader.memory(scene.channel, int(self.budget(scene.channel.id) * MEMORY_SHARE))
        material.entries |= {entry.id: entry for entry in entries}
        context.memory = [entry.id for entry in entries]
        others = await self.db.read.threads.recent(scene.thread.place, LEDGER_LINES, with_result=True)
        material.ledger = [other for other in others if other.id != scene.thread.id]
        context.ledger = [other.id for other in material.ledger]

    async def _add_new_memory(self, scene: Scene, material: Material) -> None:
        context, now = scene.thread.context, self.clock.now()
        budget = int(self.budget(scene.channel.id) * MEMORY_SHARE)
        # An entry is dated when its transaction begins, which can be a moment before it can be read.
        changed = await self.reader.memory(scene.channel, budget, since=context.memory_time - 5)
        new = {entry.id: entry for entry in changed if entry.id not in material.entries}
        material.entries |= new
        scene.turn.notes.memory, context.memory_time = list(new), now

    async def _add_notes(self, scene: Scene, material: Material) -> None:
        notes = scene.turn.notes
        now = datetime.fromtimestamp(self.clock.now(), zone(scene.asker, self.settings.timezone))
        notes.time, notes.profiles = f"{now:%a %Y-%m-%d %H:%M} {now.tzinfo}", {}
        shown = {
            p: ids for e in material.exchanges if material.has_notes(e) for p, ids in e.turn.notes.profiles.items()
        }
        for person in scene.turn.askers:
            entries = {entry.id: entry for entry in await self.reader.profile(scene.channel, person)}
            if list(entries) != shown.get(person, []):
                material.entries |= entries
                notes.profiles[person] = list(entries)

    def _leave_out_old_chatter(self, scene: Scene, material: Material) -> None:
        turn, said = scene.turn, material.exchanges[-1].said
        room = self.budget(scene.channel.id) * CHATTER_SHARE
        left_out = set()
        for message in reversed(said):
            if message.id not in turn.asked and message.id != scene.thread.opener:
                room -= min(tokens(message.text), material.message_tokens) + 20
                if room < 0:
                    left_out.add(message.id)
        said[:] = [message for message in said if message.id not in left_out]
        turn.messages = [number for number in turn.messages if number not in left_out]
        turn.notes.unshown = len(left_out)
