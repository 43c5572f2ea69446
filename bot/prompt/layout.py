"""The two layouts of a request: the full one, and a plainer one for small models.

The same material always gives the same bytes, or the provider's cache is lost.
"""

from datetime import datetime

from bot.model.provider import Model, Request, SystemText, ToolSpec
from bot.prompt.citations import author_of, moment, name_of
from bot.prompt.intents import INTENTS, UNKNOWN, Intent, IntentReading, intent_examples, intent_of
from bot.prompt.loaded import LoadedContext
from bot.prompt.worked_examples import example_steps
from bot.retrieval.asking import is_question
from bot.text.prompts import marked, prompt, section
from bot.text.strings import sentences, shorten
from bot.text.times import day
from bot.tools.tool import Tool
from bot.transcript.exchanges import Exchange
from bot.transcript.pairing import with_every_result
from storage.conversation.messages import StoredMessage
from storage.conversation.steps import Step, Text, user_step
from storage.memory.entries import Entry
from storage.places import Channel

JUST_NOW = 300  # seconds; the turn's own time dates a message that is this new
TOPIC_LENGTH = 300

MAX_TOKENS = 1_500  # a small model that goes round in circles would otherwise fill its window
EXAMPLES_END = "Kim's were examples. A new thread begins."
READERS = "read", "use_skill"  # tools that a plain question gets only where there is something to open


def lay_out(loaded: LoadedContext, model: Model, tools: list[Tool]) -> Request:
    """Lay out a turn's request in the way that suits the model's size."""
    if not model.is_small:
        return _full_layout(loaded, [tool.spec for tool in tools])
    intent = intent_of(loaded.exchanges[-1].turn) if loaded.exchanges else UNKNOWN
    if intent.is_plain and not _needs_reading(loaded):
        tools = [tool for tool in tools if tool.name not in READERS]
    return _small_layout(loaded, [tool.brief_spec for tool in intent.among(tools)], intent)


def fixed_requests(model: Model, tools: list[Tool]) -> list[Request]:
    """The unchanging starts of what a first question sends, most urgent first, for a slow server to read ahead."""
    if not model.is_small:
        system = [SystemText(prompt("bot.prompt", "assistant"), is_stable=True)]
        return [Request(system, [user_step("Hello")], [tool.spec for tool in tools])]
    instructions = [SystemText(prompt("bot.prompt", "intent"))]
    reading = Request(instructions, [*intent_examples(), user_step("Hello")], shape=IntentReading)
    question = INTENTS["look_up_answer"]
    offered = [tool.brief_spec for tool in question.among(tools) if tool.name not in READERS]
    system, steps = _small_start(offered, question)
    return [reading, Request(system, [*steps, user_step(EXAMPLES_END)], offered)]


def _needs_reading(loaded: LoadedContext) -> bool:
    """Whether the thread has a file, a skill or a text that is cut short, which only a tool can open."""
    has_remarks = any(exchange.turn.notes.remarks for exchange in loaded.exchanges)
    latest = loaded.exchanges[-1]
    texts = loaded.clipped_texts(latest)
    is_cut = any(texts[message.id] != message.text for message in latest.messages)
    return has_remarks or is_cut or any(loaded.files.values())


def _full_layout(loaded: LoadedContext, tools: list[ToolSpec]) -> Request:
    team = [marked("instructions", text) for text in loaded.instructions]
    team.append(memory_section(loaded.held(loaded.context.memory)))
    if loaded.context.partial:
        team.append(marked("notes", "Memory holds more entries. search_history finds them."))
    results = [marked("result", other.result, thread=other.id, title=other.title) for other in loaded.ledger]
    system = [SystemText(prompt("bot.prompt", "assistant"), is_stable=True)]
    if any(team):
        system.append(SystemText("\n".join(filter(None, team)), is_stable=True))
    system.append(
        SystemText("\n".join(filter(None, [_whereabouts(loaded.here, loaded.reach), section("ledger", results)])))
    )
    messages = [user_step(marked("summary", loaded.summary, note="history only"))] if loaded.summary else []
    for exchange in loaded.exchanges[:-1]:
        if exchange.turn.id not in loaded.laid_out:
            loaded.laid_out[exchange.turn.id] = turn_of(loaded, exchange)
        messages += loaded.laid_out[exchange.turn.id]
    if loaded.exchanges:
        messages += turn_of(loaded, loaded.exchanges[-1])
    return Request(system, messages, tools)


def turn_of(loaded: LoadedContext, exchange: Exchange) -> list[Step]:
    turn = exchange.turn
    texts = loaded.clipped_texts(exchange)
    lines = _notes(loaded, exchange) if loaded.has_notes(exchange) else []
    for key, text in loaded.referenced(exchange).items():
        is_message = key.startswith("message:") and key in loaded.references
        lines.append(
            marked("reference", text, to=key, note=("read_messages gets its whole thread" if is_message else ""))
        )
    zone = loaded.zone_of(exchange)
    pointed_at = loaded.pointed_at(exchange)
    for message, text in pointed_at:
        why = "the message to you is a reply to this" if message.id in turn.notes.replies_to else "written just above"
        why = "what you reported last time" if turn.notes.schedule else why
        lines.append(loaded.sources[message.id].quoted("reference", text, zone, channel="", link="", note=why))
    for message in exchange.messages:
        is_dated = loaded.has_notes(exchange) and turn.time - message.time < JUST_NOW
        at = "" if is_dated else moment(message.time, zone)
        to = "you" if message.id in turn.asked else ""
        ref = "" if to else message.ref
        who = {"author": author_of(message), "id": message.author}
        lines.append(marked("message", texts[message.id], ref=ref, **who, at=at, to=to))
    words = Text("\n".join(filter(None, lines)) or "(deleted)")
    return [Step("user", [*loaded.attached(exchange), words]), *_steps(loaded, exchange)]


def _steps(loaded: LoadedContext, exchange: Exchange) -> list[Step]:
    """A turn's steps in a form that every provider takes, however the turn ended."""
    return with_every_result(loaded.steps(exchange))


def _whereabouts(here: Channel, reach: str = "") -> str:
    where = "a direct message" if here.partner else f"the channel {name_of(here)}".strip()
    topic = marked("reference", shorten(here.topic, TOPIC_LENGTH), to="its topic") if here.topic else ""
    return marked("notes", f"You are in {where}. {reach}".strip()) + topic


def _notes(loaded: LoadedContext, exchange: Exchange) -> list[str]:
    notes = exchange.turn.notes
    lines = [
        marked("notes", notes.time) if notes.time else "",
        memory_section(loaded.held(notes.memory)) if notes.memory else "",
    ]
    for person, ids in notes.profiles.items():
        entries = loaded.held(ids)
        if entries:
            lines.append(marked("profile", "\n".join(f"- {entry.text}" for entry in entries), id=person))
    lines += [loaded.as_recalled(loaded.sources[n], exchange) for n in notes.recalled if n in loaded.sources]
    restated = loaded.restated_for(exchange)
    if restated:
        lines.append(marked("notes", prompt("bot.prompt", "refresh")))
        lines += [marked("recalled", text, kind=kind, author=message.author_name) for kind, message, text in restated]
    lines += [marked("notes", remark) for remark in notes.remarks]
    if notes.guided:
        lines.append(marked("notes", prompt("bot.prompt", "guided")))
    if notes.unshown:
        lines.append(marked("notes", f"{notes.unshown} earlier messages are not shown. search_history finds them."))
    return lines


def memory_section(entries: list[Entry]) -> str:
    return section("memory", [*map(_marked, entries)])


def _marked(entry: Entry) -> str:
    when = {"on": day(entry.dated), "until": entry.last_day}
    return marked(
        "entry", entry.text, id=entry.id, by=entry.author_name, **when, follow=("yes" if entry.is_instruction else "")
    )


def _small_start(tools: list[ToolSpec], intent: Intent) -> tuple[list[SystemText], list[Step]]:
    system = [SystemText(prompt("bot.prompt", "assistant-small"))]
    if tools:
        system.append(SystemText(prompt("bot.prompt", "assistant-small-tools")))
    if tools or intent is not UNKNOWN:
        return system, example_steps({tool.name for tool in tools}, expects_call=intent.is_change or intent.is_listing)
    return system, []


def _small_layout(loaded: LoadedContext, tools: list[ToolSpec], intent: Intent) -> Request:
    """Plain lines in place of tags, which a small model copies, after worked examples of its tools.

    What differs between threads comes after the examples, so the server reads those only once.
    """
    system, steps = _small_start(tools, intent)
    opening = [
        *(marked("instructions", text) for text in loaded.instructions),
        loaded.reach if any(tool.name in ("search_history", "read_messages") for tool in tools) else "",
        _entries(loaded.held(loaded.context.memory)),
        _listed("Results of other threads", [f"{other.title}: {other.result}" for other in loaded.ledger]),
    ]
    if loaded.summary:
        opening.append(marked("summary", loaded.summary))
    if steps:
        steps.append(user_step(_paragraphs([EXAMPLES_END, *opening])))
        steps.append(Step("assistant", [Text("Ready.")]))
    elif any(opening):  # as a message of its own, a model that can only talk would answer it instead
        system.append(SystemText(_paragraphs(opening)))
    for exchange in loaded.exchanges:
        steps += _turn(loaded, exchange)
    return Request(system, steps, tools, max_tokens=MAX_TOKENS)


def _turn(loaded: LoadedContext, exchange: Exchange) -> list[Step]:
    notes = exchange.turn.notes
    asked = exchange.turn.asked
    texts = loaded.clipped_texts(exchange)
    intent = intent_of(exchange.turn)
    parts = []
    earlier = [*loaded.pointed_at(exchange), *((s, texts[s.id]) for s in exchange.messages if s.id not in asked)]
    if loaded.has_notes(exchange):
        # "Remind me at five" needs no messages, and a small model takes half a minute to read them.
        may_need_them = intent.needs_recall or any(map(is_question, sentences(exchange.asked)))
        if may_need_them and not intent.is_listing:
            earlier = [*loaded.recalled_for(exchange), *earlier]
        profile = [entry.text for ids in notes.profiles.values() for entry in loaded.held(ids)]
        restated = [f"{kind.capitalize()}: {text}" for kind, _, text in loaded.restated_for(exchange)]
        parts += [notes.time and f"It is {notes.time}, here in {_where(loaded)}.", _entries(loaded.held(notes.memory))]
        parts += [_listed("About the asker", profile), _listed("Keep to these", restated), *notes.remarks]
    parts += [marked("reference", text) for text in loaded.referenced(exchange).values()]
    parts.append(
        _listed("Earlier messages", [f"{_source(loaded, exchange, message)}: {text}" for message, text in earlier])
    )
    parts += [f"{author_of(message)}: {texts[message.id]}" for message in exchange.messages if message.id in asked]
    if intent.is_listing:
        parts.append(f"(First call {intent.tools[0]}.)")
    return [
        Step("user", [*loaded.attached(exchange), Text(_paragraphs(parts) or "(deleted)")]),
        *_steps(loaded, exchange),
    ]


def _where(loaded: LoadedContext) -> str:
    if loaded.here.partner:
        return "a direct message"
    return name_of(loaded.here) or "a channel"


def _source(loaded: LoadedContext, exchange: Exchange, message: StoredMessage) -> str:
    source = loaded.sources.get(message.id)
    if not source:
        return f"[{message.ref}] {author_of(message)}"
    day = datetime.fromtimestamp(message.time, loaded.zone_of(exchange))
    return f"[{message.ref}] {' in '.join(filter(None, [author_of(message), source.channel]))}, {day.day} {day:%b %Y}"


def _entries(entries: list[Entry]) -> str:
    lines = [
        f"#{entry.id} {entry.text}" + (f" (until {entry.last_day})" if entry.last_day else "") for entry in entries
    ]
    rules = ", ".join(f"#{entry.id}" for entry in entries if entry.is_instruction)
    return _listed("Saved facts", lines) + (f"\nIf one of {rules} tells you how to answer, follow it." if rules else "")


def _listed(heading: str, items: list[str]) -> str:
    """A heading with one line for each item, so that no text can pass for a heading or for another's message."""
    if items:
        return "\n".join([f"{heading}:", *(" ".join(item.split()) for item in items)])
    return ""


def _paragraphs(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts))
