"""The repositories, over one way to the database."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from storage.audiences import AllowedRoles, MemberLists, Memberships, ServedServers
from storage.audit import AuditLog
from storage.connections import Connections
from storage.conversation.approvals import Approvals
from storage.conversation.attachments import StoredFiles
from storage.conversation.checkpoints import Checkpoints
from storage.conversation.history import MessageHistory, RecentMessages
from storage.conversation.messages import Messages
from storage.conversation.signals import Signals
from storage.conversation.subtasks import Subtasks
from storage.conversation.summaries import ContextReductions, Summaries
from storage.conversation.threads import Threads
from storage.conversation.turns import Turns
from storage.directory import Channels, Marks, People
from storage.dump import TableDump
from storage.erased_people import ErasedPeople
from storage.erasure import ChannelMoves, Erasure
from storage.expiry import Expiry
from storage.help_channels import HelpAttempts, HelpChannels
from storage.insights.analysis import Analysis
from storage.insights.corrections import CorrectionLabels
from storage.insights.experiments import Experiments
from storage.insights.transcripts import Transcripts
from storage.items import ItemChanges, Items, OutdatedEntries
from storage.lapsing import CapWarnings, DoneActions, FallbackNotices, RecentReactions, SentNotes, Stops
from storage.memory.documents import Documents
from storage.memory.entries import Entries, EntryChanges, ScopeVersions
from storage.memory.extra_sources import ExtraSources, PendingChanges
from storage.memory.profiles import Profiles
from storage.memory.traits import EvidenceRecords, Traits
from storage.model_windows import LearntWindows
from storage.offers import Offers
from storage.queues import Inbox, Outbox, Postponed
from storage.schedules import GivenZones, Recipients, Schedules
from storage.search.candidates import SearchIndex
from storage.search.queue import IndexQueue
from storage.search.vectors import Vectors
from storage.skills import SkillVersions
from storage.sources import Sources
from storage.sql import Sql, lock
from storage.state import BackfillProgress, BoundNames, ChannelStates, Installation, ModelChoices, WorkspaceStates
from storage.tracking import TrackedChannels, TrackedMessages, TrackingDebts
from storage.tried_history import TriedHistory
from storage.usage import ModelCalls, Spending, SpendingReports
from storage.watches import WatchedMessages, Watches

R = TypeVar("R")


def _repository(kind: Callable[[Sql], R]) -> cached_property[R]:
    """A repository that is made on first use, since a transaction needs only a few."""
    return cached_property(lambda store: kind(store._sql))


class Store:
    """Every repository, for reading or inside one transaction."""

    installation = _repository(Installation)
    workspace_states = _repository(WorkspaceStates)
    channel_states = _repository(ChannelStates)
    backfill_progress = _repository(BackfillProgress)
    model_choices = _repository(ModelChoices)
    learnt_windows = _repository(LearntWindows)
    bound_names = _repository(BoundNames)
    stops = _repository(Stops)
    recent_reactions = _repository(RecentReactions)
    sent_notes = _repository(SentNotes)
    done_actions = _repository(DoneActions)
    cap_warnings = _repository(CapWarnings)
    fallback_notices = _repository(FallbackNotices)
    inbox = _repository(Inbox)
    outbox = _repository(Outbox)
    postponed = _repository(Postponed)
    channels = _repository(Channels)
    people = _repository(People)
    memberships = _repository(Memberships)
    member_lists = _repository(MemberLists)
    served_servers = _repository(ServedServers)
    allowed_roles = _repository(AllowedRoles)
    erased_people = _repository(ErasedPeople)
    marks = _repository(Marks)
    messages = _repository(Messages)
    history = _repository(MessageHistory)
    recent = _repository(RecentMessages)
    channel_moves = _repository(ChannelMoves)
    threads = _repository(Threads)
    turns = _repository(Turns)
    sources = _repository(Sources)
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
    index_queue = _repository(IndexQueue)
    checkpoints = _repository(Checkpoints)
    blobs = _repository(StoredFiles)
    subtasks = _repository(Subtasks)
    approvals = _repository(Approvals)
    offers = _repository(Offers)
    connections = _repository(Connections)
    help_channels = _repository(HelpChannels)
    help_attempts = _repository(HelpAttempts)
    schedules = _repository(Schedules)
    schedule_recipients = _repository(Recipients)
    time_zones = _repository(GivenZones)
    watches = _repository(Watches)
    watched_messages = _repository(WatchedMessages)
    items = _repository(Items)
    item_changes = _repository(ItemChanges)
    outdated_entries = _repository(OutdatedEntries)
    tracked_messages = _repository(TrackedMessages)
    tracked_channels = _repository(TrackedChannels)
    tracking_debts = _repository(TrackingDebts)
    transcripts = _repository(Transcripts)
    analysis = _repository(Analysis)
    experiments = _repository(Experiments)
    corrections = _repository(CorrectionLabels)
    signals = _repository(Signals)
    spending_reports = _repository(SpendingReports)
    audit = _repository(AuditLog)
    dump = _repository(TableDump)
    tried_history = _repository(TriedHistory)
    expiry = _repository(Expiry)
    erasure = _repository(Erasure)

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def lock(self, *name: str) -> None:
        """Take a named lock.

        Until this transaction ends, others that lock the same name wait. On SQLite every other writer does.
        """
        await lock(self._sql, *name)
