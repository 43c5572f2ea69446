"""What live threads' contexts hold and cost. Imported transcripts record none of this."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

import numpy as np

from bot.features.insights.loading import thread_pages
from bot.features.insights.measures.counts import Rows
from bot.features.insights.measures.sentences import spoken, too_little
from bot.features.insights.measures.statistics import ratio
from bot.features.insights.report import Cell, Chart, Section
from storage.conversation.summaries import SummaryKind
from storage.insights.analysis import ChannelFilter, ReductionOutline, ThreadSpending
from storage.store import Store

LAST_TURNS = (1, 2, 5, 10, 20, 50)
TURNS = ("1", "2", "3-5", "6-10", "11-20", "21-50", "51+")
DIRECT = "Direct messages"  # together, since a figure for one would be a figure for a person


class ContextUse:
    """Measures how large and how costly threads' contexts are."""

    def __init__(self) -> None:
        self._sizes = Rows(2 * len(TURNS))  # for each thread and span of turns: tokens, and turns
        self._shrunk: list[ReductionOutline] = []
        self._spending: list[ThreadSpending] = []

    async def read(self, store: Store, channels: ChannelFilter) -> None:
        async for page in thread_pages(store, channels):
            numbers = [thread.id for thread in page]
            times = await store.analysis.turn_times(numbers)
            largest: defaultdict[int, dict[int, int]] = defaultdict(dict)
            for thread, time, tokens in await store.analysis.requests(numbers):
                turn = max(1, bisect_right(times.get(thread, ()), time))
                largest[thread][turn] = max(tokens, largest[thread].get(turn, 0))
            for turns in largest.values():
                row = [0] * 2 * len(TURNS)
                for turn, tokens in turns.items():
                    span = 2 * bisect_left(LAST_TURNS, turn)
                    row[span] += tokens
                    row[span + 1] += 1
                self._sizes.add(row)
            self._shrunk += await store.analysis.reductions(numbers)
        self._spending = await store.analysis.spending(channels)

    def sections(self) -> list[Section]:
        return [self._tokens(), self._shrinkings(), self._costs()]

    def _tokens(self) -> Section:
        table = self._sizes.table()
        rows: list[list[Cell]] = []
        means: dict[str, float] = {}
        sure = []
        for label, tokens, turns in zip(TURNS, table.T[::2], table.T[1::2], strict=True):
            mean = ratio(tokens, turns)
            if mean.value is not None:
                means[label] = round(mean.value, 0)
                bounds: list[Cell] = ["" if each is None else round(each, 0) for each in (mean.low, mean.high)]
                rows.append([label, int(np.count_nonzero(turns)), int(turns.sum()), means[label], *bounds])
                if mean.low is not None:
                    sure.append(f"{mean.value:,.0f} tokens at turn {label}")
        finding = f"A request averages {' and '.join(sure[:1] + sure[1:][-1:])}."
        return Section(
            key="tokens_by_turn",
            title="Tokens by turn",
            definition="The input tokens of a turn's largest request, by the turn's number in its live thread.",
            columns=["Turn", "Threads", "Turns", "Mean tokens", "Low tokens (95%)", "High tokens (95%)"],
            rows=rows,
            finding=finding if sure else too_little("tokens", "that Baton answered itself"),
            chart=Chart("lines", "Turn", "Tokens", list(means), {"Mean tokens": [*means.values()]}) if rows else None,
        )

    def _shrinkings(self) -> Section:
        rows: list[list[Cell]] = []
        findings = []
        for kind in SummaryKind:
            own = [outline for outline in self._shrunk if outline.kind == kind]
            if not own:
                continue
            _, thread = np.unique([outline.thread_id for outline in own], return_inverse=True)
            values = np.array([(1, outline.retained, outline.tokens_before, outline.tokens_after) for outline in own])
            count, kept, before, after = (np.bincount(thread, column) for column in values.T)
            retained = ratio(kept, count, high=1)
            saved = ratio(before - after, before, low=-np.inf, high=1)
            rows.append([kind.value, len(count), len(own), retained, saved, float((before - after).sum())])
            if retained.low is not None:
                findings.append(f"A {kind} retains {spoken(retained)} of facts and saves {spoken(saved)} of tokens.")
        return Section(
            key="shrinkings",
            title="Compressions and handoffs",
            definition=(
                "The share of checked facts that a summary retained, and the share of the "
                "context's tokens that it saved."
            ),
            columns=["Kind", "Threads", "Times", "Retained", "Saved", "Saved tokens"],
            rows=rows,
            finding=" ".join(findings) or too_little("compressions and handoffs", "with one"),
        )

    def _costs(self) -> Section:
        channels: defaultdict[tuple[str, str], list[ThreadSpending]] = defaultdict(list)
        for spending in self._spending:
            channels[("", "") if spending.partner else (spending.workspace, spending.channel)].append(spending)
        several = len({workspace for workspace, _ in channels if workspace}) > 1
        rows = []
        for (workspace, channel), own in sorted(channels.items(), key=lambda item: -sum(e.dollars for e in item[1])):
            name = f"#{own[0].name or channel}" + (f" ({workspace})" if several else "")
            rows.append(_cost_row(name if workspace else DIRECT, own))
        everything = self._spending
        hits = ratio([other.cache_reads for other in everything], [other.input_tokens for other in everything], high=1)
        finding = f"The model cost ${sum(other.dollars for other in everything):,.2f}, "
        finding += f"and {spoken(hits)} of its input came from the cache."
        return Section(
            key="cost",
            title="Cache hits and cost by channel",
            definition="The share of input tokens read from the cache, and what all calls to the model cost.",
            columns=["Channel", "Threads", "Calls", "Input tokens", "Cache hits", "Dollars"],
            rows=[*rows, _cost_row("All", everything)] if len(rows) > 1 else rows,
            finding=too_little("cache hits", "that Baton answered itself") if hits.low is None else finding,
        )


def _cost_row(name: str, threads: list[ThreadSpending]) -> list[Cell]:
    tokens = [spending.input_tokens for spending in threads]
    hits = ratio([spending.cache_reads for spending in threads], tokens, high=1)
    calls = sum(spending.calls for spending in threads)
    dollars = sum(spending.dollars for spending in threads)
    return [name, len(threads), calls, float(sum(tokens)), hits, float(dollars)]
