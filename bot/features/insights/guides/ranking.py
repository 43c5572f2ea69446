"""Ordering templates by how sessions with their habits ended."""

from bot.audience import may_use
from bot.clock import Clock
from bot.features.insights import loading
from bot.features.insights.corrections import corrections
from bot.features.insights.guides.templates import USES, Template
from bot.features.insights.measures.guidance import HabitComparison, HabitRecord
from storage.database import Database
from storage.places import Channel, Place

THREADS = 500  # the latest
IMPORTED = 2000
FRESH_SECONDS = 600

Channels = frozenset[tuple[str, str]]


class HabitHistory:
    """Evidence from a bounded part of what may be read in a channel, kept for a while."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self._kept: dict[Channels, tuple[float, list[HabitRecord]]] = {}

    async def evidence(self, here: Channel) -> list[HabitRecord]:
        known = [here, *await self._db.read.channels.of(here.workspace)]
        # Kept by audience, so a channel that turns private drops out at once.
        channels = frozenset((c.workspace, c.id) for c in known if may_use(c, here))
        now = self._clock.now()
        self._kept = {key: kept for key, kept in self._kept.items() if kept[0] > now}
        kept = self._kept.get(channels)
        if kept:
            return kept[1]
        evidence = await self._mine(channels)
        self._kept[channels] = now + FRESH_SECONDS, evidence
        return evidence

    async def _mine(self, channels: Channels) -> list[HabitRecord]:
        store = self._db.read
        miner = HabitComparison()
        imported = 0
        async for session in loading.imported(store, channels):
            imported += 1
            if imported > IMPORTED:
                break
            miner.add(session, corrections(session))
        each = max(THREADS // 5, THREADS // len(channels))
        threads = [(t.active, t.id) for c in channels for t in await store.threads.recent(Place(*c), each)]
        async for session in loading.live(store, channels, [number for _, number in sorted(threads)[-THREADS:]]):
            miner.add(session, corrections(session))
        return miner.evidence()


def ranked(templates: list[Template], evidence: list[HabitRecord]) -> list[tuple[Template, str]]:
    """The templates, ranked within each use by the mean effect of their habits.

    With each comes its best habit's record, if any.
    """
    enough = {record.habit: record for record in evidence if record.is_enough}

    def known(template: Template) -> list[HabitRecord]:
        return [enough[habit] for habit in template.habits if habit in enough]

    def order(template: Template) -> tuple[int, float, bool, int]:
        effects = [record.difference for record in known(template)] or [0]
        return USES.index(template.use), -sum(effects) / len(effects), template.is_starter, -len(template.habits)

    return [(template, _record(known(template), len(enough))) for template in sorted(templates, key=order)]


def _record(evidence: list[HabitRecord], comparisons: int) -> str:
    if not evidence:
        return ""
    best = max(evidence, key=lambda record: record.difference)
    return (
        f"With “{best.habit}”, {best.well / best.sessions:.0%} of {best.sessions:,} sessions ended well, "
        f"against {best.others_well / best.others:.0%} of {best.others:,}"
        + ("." if best.is_clear(comparisons) else ", which may be chance.")
    )
