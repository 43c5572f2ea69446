"""The repositories, over one way to the database."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from storage.conversation.approvals import Approvals
from storage.conversation.attachments import StoredFiles
from storage.conversation.channel_moves import ChannelMoves
from storage.conversation.checkpoints import Checkpoints
from storage.conversation.derivations import Derivations
from storage.conversation.messages import Messages
from storage.conversation.recent_messages import RecentMessages
from storage.conversation.signals import Signals
from storage.conversation.subtasks import Subtasks
from storage.conversation.summaries import ContextReductions, Summaries
from storage.conversation.threads import Threads
from storage.conversation.turns import Turns
from storage.directory import Channels, Marks, People
from storage.insights.analysis import Analysis
from storage.insights.corrections import CorrectionLabels
from storage.insights.experiments import Experiments
from storage.insights.transcripts import Transcripts
from storage.memory.documents import Documents
from storage.memory.entries import Entries, EntryChanges, ScopeVersions
from storage.memory.extra_sources import ExtraSources, PendingChanges
from storage.memory.profiles import Profiles
from storage.memory.traits import EvidenceRecords, Traits
from storage.queues.flags import SharedFlags
from storage.queues.lanes import Inbox, Outbox, Postponed
from storage.queues.schedules import Schedules
from storage.queues.watches import Watches
from storage.reports.audit import AuditLog
from storage.reports.spending import SpendingReports
from storage.search.candidates import SearchIndex
from storage.search.history import MessageHistory
from storage.search.vectors import Vectors
from storage.skills import SkillVersions
from storage.sql import Sql, lock
from storage.upkeep.erasure import Erasure
from storage.upkeep.expiry import Expiry
from storage.upkeep.tables import TableDump
from storage.usage import ModelCalls, Spending

R = TypeVar("R")


def _repository(kind: Callable[[Sql], R]) -> cached_property[R]:
    """Made on first use, since a transaction needs only a few."""
    return cached_property(lambda store: kind(store._sql))


class Store:
    """Every repository, for reading or inside one transaction."""

    flags = _repository(SharedFlags)
    inbox = _repository(Inbox)
    outbox = _repository(Outbox)
    postponed = _repository(Postponed)
    channels = _repository(Channels)
    people = _repository(People)
    marks = _repository(Marks)
    messages = _repository(Messages)
    history = _repository(MessageHistory)
    recent = _repository(RecentMessages)
    channel_moves = _repository(ChannelMoves)
    threads = _repository(Threads)
    turns = _repository(Turns)
    derivations = _repository(Derivations)
    summaries = _repository(Summaries)
    reductions = _repository(ContextReductions)
    entries = _repository(Entries)
    changes = _repository(EntryChanges)
    extra_sources = _repository(ExtraSources)
    pending_changes = _repository(PendingChanges)
    scope_versions = _repository(ScopeVersions)
    documents = _repository(Documents)
    skills = _repository(SkillVersions)
    profiles = _repository(Profiles)
    traits = _repository(Traits)
    sightings = _repository(EvidenceRecords)
    calls = _repository(ModelCalls)
    spending = _repository(Spending)
    search = _repository(SearchIndex)
    vectors = _repository(Vectors)
    checkpoints = _repository(Checkpoints)
    blobs = _repository(StoredFiles)
    subtasks = _repository(Subtasks)
    approvals = _repository(Approvals)
    schedules = _repository(Schedules)
    watches = _repository(Watches)
    transcripts = _repository(Transcripts)
    analysis = _repository(Analysis)
    experiments = _repository(Experiments)
    corrections = _repository(CorrectionLabels)
    signals = _repository(Signals)
    spending_reports = _repository(SpendingReports)
    audit = _repository(AuditLog)
    dump = _repository(TableDump)
    expiry = _repository(Expiry)
    erasure = _repository(Erasure)

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def lock(self, *name: str) -> None:
        """Until this transaction ends, others that lock the same name wait. On SQLite every other writer does."""
        await lock(self._sql, *name)
