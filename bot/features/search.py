"""Search from chat: the `search` command and the `search_history` tool."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import partial
from typing import Annotated, Any

from bot.audience import may_use, scopes_in_reach
from bot.clock import Clock
from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import action, actions_of
from bot.conversation.shared_files import ReadSharedFiles, read_shared_files
from bot.core import Core
from bot.model.provider import ModelFailure
from bot.prompt.citations import author_of, link_to, moment, name_of
from bot.prompt.replacements import replacement_lines
from bot.retrieval.files import index_file_words
from bot.retrieval.meaning.embedders import embedder_of
from bot.retrieval.meaning.service import Meaning
from bot.retrieval.query import Query, scope_of, typed_query
from bot.retrieval.retriever import ONLY_WEAK_HITS, Hit, Retriever
from bot.runtime.directory import Directory
from bot.runtime.jobs import Commit
from bot.text.excerpts import excerpt
from bot.text.prompts import marked
from bot.text.strings import plain, shorten, tokens
from bot.text.times import day, zone
from bot.tools.tool import Brief, Tool, ToolContext, strings
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.index.terms import shape, terms, words
from storage.places import Channel, Person, Place

LISTED_HITS = 6  # for a person
LISTED_LENGTH = 160
KINDS = {"message": "", "result": "Result", "entry": "Memory"}

HITS = 8
COUNTED = 100
RESULT_SHARE = 0.15  # of the budget. A message that would take over half of that is cut
NOTES_TOKENS = 150  # for what follows the hits
EXCERPT = 600
COPIES = 3  # hits that differ in no more than their numbers
THREAD_EXCERPT = 300  # of the first and the last message of a hit's thread
FILTERS = {"channel": "Optional", "author": "Optional", "after": "Optional date", "before": "Optional date"}


async def register(core: Core) -> None:
    async def index_files() -> None:
        await index_file_words(core.db)

    core.handlers.on(ReadSharedFiles, partial(read_shared_files, core))
    core.ticks.append(index_files)
    if core.settings.semantic:
        _start_meaning(core)
    searcher = Searcher(core.db, core.retriever, core.directory, core.clock, timezone=core.settings.timezone)
    core.tools.add(search_history(searcher))
    core.commands.add(*actions_of(SearchCommand(searcher)))


def _start_meaning(core: Core) -> None:
    async def is_local(place: Place) -> bool:
        await core.model.router.refresh(place)
        try:
            return core.model.router.for_call(place.channel).main.is_local
        except ModelFailure:  # its model is in doubt
            return True

    async def after_commit(commit: Commit) -> None:
        await meaning.keep_up()

    meaning = Meaning(core.db, embedder_of(core.settings), is_local)
    core.retriever.meaning = meaning
    core.ticks.append(meaning.keep_up)  # for what other processes store
    core.hooks.after_commit.append(after_commit)
    core.stack.push_async_callback(meaning.close)


@dataclass(frozen=True)
class Searcher:
    """Searches what a channel's audience may read."""

    db: Database
    retriever: Retriever
    directory: Directory
    clock: Clock
    timezone: str

    async def search(
        self,
        query: Query,
        here: Channel,
        asker: Person,
        limit: int,
        but: Collection[int] = (),
        not_shaped: frozenset[int] = frozenset(),
    ) -> list[tuple[Hit, Channel | None]]:
        """Hits that everyone present may see, each with the channel that it was said in. `but` are messages."""
        now = datetime.fromtimestamp(self.clock.now(), zone(asker, self.timezone))
        known = [*await self.directory.channels(here.workspace), here]
        readable = {source.id: source for source in known if may_use(source, here)}
        query = replace(query, author=asker.id) if query.author.casefold() == "me" else query
        scope = await scope_of(self.db, query, here.workspace, list(readable.values()), now)
        scope = replace(scope, not_shaped=not_shaped)
        owners = [other.owner for other in scopes_in_reach(here) if other.owner in {"", *scope.channels}]
        hits = await self.retriever.find(
            text=query.text, scope=scope, now=now, limit=limit, owners=owners, but=but, asked_in=here.id
        )
        return [(hit, readable.get(hit.place.channel)) for hit in hits]


@dataclass(frozen=True)
class SearchCommand:
    """Searches from chat, and replies to the asker alone."""

    searcher: Searcher

    @action("search", instead="Use the search_history tool instead.")
    async def run(self, call: CommandCall, words: Annotated[str, Typed(keeps_mentions=True)]) -> Receipt:
        """Search messages, results and memory; add in:, from:, after: or before: to narrow it."""
        query = typed_query(words)
        text = await self.searcher.directory.with_names(call.place.workspace, query.text)
        found = await self.searcher.search(replace(query, text=text), call.channel, call.person, LISTED_HITS)
        if not found:
            return Receipt("Nothing found in what can be read from here. Try other words.")
        lines = [self._line(hit, source, text) for hit, source in found]
        if all(hit.is_weak for hit, _ in found):
            lines.insert(0, ONLY_WEAK_HITS)
        return Receipt("\n".join(lines))

    def _line(self, hit: Hit, source: Channel | None, query: str) -> str:
        link = link_to(self.searcher.directory, hit.place, hit.message)
        about = [plain(shorten(part, 40)) for part in (KINDS[hit.kind], hit.author_name, name_of(source)) if part]
        when = f"[{day(hit.time)}]({link})" if link else day(hit.time)
        return f"- {' · '.join([*about, when])}: {plain(excerpt(hit.shown, query, LISTED_LENGTH))}"


def search_history(searcher: Searcher) -> Tool:
    async def run(ctx: ToolContext, arguments: dict[str, Any]) -> str:
        query = Query(arguments["query"], **{name: arguments.get(name) or "" for name in FILTERS})
        found = await _hits(searcher, query, ctx)
        # A small model fills every filter with a guess.
        bare = Query(query.text)
        if not found and bare.text.strip() and query != bare and await _hits(searcher, bare, ctx):
            return "Nothing found with those filters, but there are hits without them. Search again with `query` alone."
        is_cut = len(found) > COUNTED // 2  # only the best candidates are read
        lines = await _shown_hits(searcher, found[:HITS], query.text, ctx)
        shown = [hit.number for hit, _ in found[: len(lines)] if hit.kind == "message"]
        # A hit may be one only for what was said around it.
        wanted = set(terms(query.text))
        rest = (hit.text[:4_000] for hit, _ in found[len(lines) :])
        more = sum(not wanted or not wanted.isdisjoint(terms(text)) for text in rest)
        lines += await replacement_lines(searcher.directory, ctx, shown, zone(ctx.asker, searcher.timezone))
        if more:
            count = f"At least {more}" if is_cut else more
            lines.append(f"[{count} more. Add words, a channel, an author or dates to get them.]")
        held = set(terms(" ".join(lines)))
        # Or a message about one customer passes for the answer about another.
        unmatched = [word for word in query.text.split() if not set(terms(word)) <= held]
        if lines and unmatched:
            lines.append(f"[No hit has these words: {shorten(', '.join(unmatched), 200)}.]")
        return "\n".join(lines) or "Nothing found. Try other words, or say that you do not know."

    description = "Search the team's messages, files, thread results and memory, in every channel readable from here."
    return Tool(
        "search_history",
        description,
        strings("query", query="A few keywords", **FILTERS),
        run,
        read_only=True,
        status="is searching the team's messages…",
        reads_outside=False,
        brief=Brief("Look up a fact that you were not given.", ("query",)),
    )


async def _shown_hits(
    searcher: Searcher, found: list[tuple[Hit, Channel | None]], query: str, ctx: ToolContext
) -> list[str]:
    """The hits that fit, as the model reads them. What they show is added to the turn's sources."""
    sources = ctx.turn.sources
    local = zone(ctx.asker, searcher.timezone)
    whole = ctx.budget * RESULT_SHARE
    room = min(whole, ctx.result_room - NOTES_TOKENS)
    shown = {hit.number for hit, _ in found if hit.kind == "message"}
    threads = await searcher.retriever.thread_ends(shown)
    shown.update(ctx.turn.asked)
    blocks: list[str] = []
    for hit, source in found:
        lines = [_marked_hit(hit, source, query, searcher.directory, local, longest=whole / 2)]
        if hit.passage:
            lines.append(marked("file", hit.passage.text, ref=f"f{hit.passage.file}", name=hit.passage.name))
        ends = []
        if hit.kind == "message" and hit.number in threads:
            thread = threads[hit.number]
            for message, note in (thread.opener, "began the thread above"), (thread.latest, "its thread's last reply"):
                if message and message.id not in shown:
                    ends.append(message.id)
                    lines.append(_marked_end(message, note, query, local))
        block = "\n".join(lines)
        room -= tokens(block)
        if room < 0 and blocks:
            break
        blocks.append(block)
        shown.update(ends)
        sources.messages.update(ends)
        sources.channels |= {hit.owner, hit.place.channel}
        of_kind = {"message": sources.messages, "entry": sources.entries, "result": sources.results}
        of_kind[hit.kind].add(hit.number)
        if hit.passage:
            sources.files.add(hit.passage.file)
            ctx.turn.notes.has_read_outside = True
    return blocks


def _marked_hit(
    hit: Hit, source: Channel | None, query: str, directory: Directory, local: tzinfo, *, longest: float
) -> str:
    ref = f"m{hit.number}" if hit.kind == "message" else ""
    text = hit.text
    if len(text) > 4 * longest or tokens(text) > longest:
        text = excerpt(text, query, EXCERPT) + (f" [Cut. Read ref {ref} for all of it.]" if ref else "")
    return marked(
        hit.kind,
        text,
        ref=ref,
        id=hit.number if hit.kind == "entry" else "",
        author=hit.author_name,
        channel=name_of(source),
        at=moment(hit.time, local),
        link=link_to(directory, hit.place, hit.message),
    )


def _marked_end(message: StoredMessage, note: str, query: str, local: tzinfo) -> str:
    text = excerpt(message.text[:4_000], query, THREAD_EXCERPT)
    return marked(
        "message", text, ref=message.ref, author=author_of(message), at=moment(message.time, local), note=note
    )


async def _hits(searcher: Searcher, query: Query, ctx: ToolContext) -> list[tuple[Hit, Channel | None]]:
    """Search, without the question being answered, its earlier askings, and what Baton said to those."""
    found = await searcher.search(query, ctx.channel, ctx.asker, COUNTED, but=ctx.turn.asked)
    questions = (await searcher.db.read.messages.many(ctx.turn.asked)).values()
    asked = [words(message.text[:EXCERPT]) for message in questions]
    shapes = Counter(shape(hit.text) for hit, _ in found)
    crowding = frozenset(digest for digest, count in shapes.items() if count > HITS)
    if crowding and len(found) == COUNTED:  # copies have taken the places of others
        known = {(hit.kind, hit.number) for hit, _ in found}
        others = await searcher.search(query, ctx.channel, ctx.asker, COUNTED, but=ctx.turn.asked, not_shaped=crowding)
        found += [(hit, source) for hit, source in others if (hit.kind, hit.number) not in known]
    askings = [hit for hit, _ in found if hit.kind == "message" and words(hit.text[:EXCERPT]) in asked]
    answered_in = {(hit.place, "Baton") for hit in askings if hit.place.thread}
    first = []
    surplus = []
    seen = Counter[int]()
    for hit, source in found:
        if hit in askings or (hit.place, hit.author_name) in answered_in:
            continue
        digest = shape(hit.text)
        seen[digest] += 1
        if digest in crowding and seen[digest] > COPIES:
            surplus.append((hit, source))
        else:
            first.append((hit, source))
    return first + surplus
