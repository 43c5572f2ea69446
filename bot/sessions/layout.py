"""How a context is laid out as a request. The same material always gives the same bytes, or the cache is lost."""

from dataclasses import dataclass

from bot.model.client import Block, Request
from bot.prompts import marked, prompt, section
from bot.sessions.transcript import Exchange, clip
from bot.text import shorten, tokens
from bot.times import day
from bot.words import keywords, most_related
from storage.entries import Entry
from storage.messages import Said, Voice
from storage.threads import Context, Step, Thread

_CACHED = {"cache_control": {"type": "ephemeral"}}
_THINKING = ("thinking", "redacted_thinking")


@dataclass(slots=True)
class Material:
    """What a context's ids stand for, less what its audience may not read."""

    context: Context
    instructions: list[str]
    entries: dict[int, Entry]
    ledger: list[Thread]
    summary: str
    exchanges: list[Exchange]
    message_tokens: int  # the most that one message may take

    def held(self, ids: list[int]) -> list[Entry]:
        return [self.entries[number] for number in ids if number in self.entries]

    def has_notes(self, exchange: Exchange) -> bool:
        return exchange.turn.id >= self.context.reset_at[0]


def lay_out(material: Material, tools: list[Block]) -> Request:
    team = [marked("instructions", text) for text in material.instructions]
    team.append(_memory(material.held(material.context.memory)))
    results = [marked("result", other.result, thread=other.id, title=other.title) for other in material.ledger]
    system = [_text(prompt("assistant")) | _CACHED]
    system += [_text(text) | _CACHED for text in ["\n".join(filter(None, team))] if text]
    system += [_text(text) for text in [section("ledger", results)] if text]
    messages = [_user(marked("summary", material.summary))] if material.summary else []
    for exchange in material.exchanges:
        lines = [_notes(material, exchange)] if material.has_notes(exchange) else []
        lines += [_message(said, said.id in exchange.turn.asked, material) for said in exchange.said]
        messages += [_user("\n".join(filter(None, lines)) or "(deleted)"), *_steps(material.context, exchange)]
    return Request(system, messages, tools)


def lay_out_simply(material: Material, few: int = 6) -> Request:
    """For a small model, which copies tags into its answers, and heeds only the facts right before a question."""
    live = [exchange.turn.notes for exchange in material.exchanges if material.has_notes(exchange)]
    entries = material.held(material.context.memory + [number for notes in live for number in notes.memory])
    facts = [shorten(text, 500) for text in (*(e.text for e in entries), *(other.result for other in material.ledger))]
    parts = [prompt("assistant-small"), *material.instructions]
    parts += ["Facts:\n" + "\n".join(f"- {fact}" for fact in facts)] if facts else []
    parts += [f"Earlier in this thread:\n{material.summary}"] if material.summary else []
    # After a run of chatter the talk has moved on, and it would only copy its earlier answers.
    moved_on = [n for n, e in enumerate(material.exchanges) if len(e.said) - len(e.turn.asked) > few]
    messages = []
    for exchange in material.exchanges[max(moved_on, default=0) :]:
        turn = exchange.turn
        asked = "\n".join(_fitted(said, material) for said in exchange.said if said.id in turn.asked)
        heard = [f"{s.author_name} said: {_fitted(s, material)}" for s in exchange.said if s.id not in turn.asked]
        # Given a page of chatter, it carries on chatting instead of answering.
        kept = heard if len(heard) <= few else most_related(asked, heard, 4)
        kept = kept or (heard[-4:] if len(keywords(asked)) < 3 else [])  # "thoughts?" is about what came last
        lines = [line for line in heard if line in kept]
        if material.has_notes(exchange):
            lines += [f"About me: {entry.text}" for ids in turn.notes.profiles.values() for entry in material.held(ids)]
            lines += [f"Fact: {fact}" for fact in most_related(asked, facts, 3)]
        text = "\n".join(lines) + f"\n\nQuestion: {asked}" if lines else asked
        messages += [_user(text or "(deleted)"), *_steps(material.context, exchange)]
    return Request([_text("\n\n".join(parts))], messages)


def _text(text: str) -> Block:
    return {"type": "text", "text": text}


def _user(text: str) -> Step:
    return {"role": "user", "content": [_text(text)]}


def _memory(entries: list[Entry]) -> str:
    return section("memory", [marked("entry", e.text, id=e.id, by=e.author_name, on=day(e.time)) for e in entries])


def _notes(material: Material, exchange: Exchange) -> str:
    notes = exchange.turn.notes
    lines = [marked("notes", notes.time) if notes.time else "", _memory(material.held(notes.memory))]
    for person, ids in notes.profiles.items():
        if entries := material.held(ids):
            lines.append(marked("profile", "\n".join(f"- {entry.text}" for entry in entries), id=person))
    if notes.unshown:
        lines.append(marked("notes", f"{notes.unshown} earlier messages are not shown. search_history finds them."))
    return "\n".join(filter(None, lines))


def _fitted(said: Said, material: Material) -> str:
    cost = tokens(said.text) if len(said.text) * 3 > material.message_tokens else 0
    return (
        clip(said.text, len(said.text) * material.message_tokens // cost)
        if cost > material.message_tokens
        else said.text
    )


def _message(said: Said, asked: bool, material: Material) -> str:
    author = f"{said.author_name} (a bot)" if said.voice == Voice.BOT else said.author_name
    return marked("message", _fitted(said, material), author=author, id=said.author, to="you" if asked else "")


def _steps(context: Context, exchange: Exchange) -> list[Step]:
    """A thinking block is bound to everything before it, so a reset drops those that there are."""
    steps = []
    for index, step in enumerate(exchange.turn.steps):
        if (exchange.turn.id, index) < context.reset_at:
            step = {**step, "content": [block for block in step["content"] if block["type"] not in _THINKING]}
        if step["content"]:
            steps.append(step)
    return steps
