"""The repositories, over one way to the database."""

from storage import locks
from storage.analysis import Analysis
from storage.approvals import Approvals
from storage.backing import Amendments, Backers
from storage.blobs import Blobs
from storage.board import Board
from storage.calls import Calls
from storage.checkpoints import Checkpoints
from storage.directory import Channels, Marks, People
from storage.documents import Documents
from storage.dump import Dump
from storage.entries import Changes, Entries, ShelfFiles
from storage.erasure import Erasure
from storage.experiments import Experiments
from storage.expiry import Expiry
from storage.history import History
from storage.messages import Messages
from storage.profiles import Profiles
from storage.queues import Inbox, Outbox
from storage.schedules import Schedules
from storage.search import Search
from storage.signals import Signals
from storage.spending import Spending
from storage.sql import Sql
from storage.subtasks import Subtasks
from storage.summaries import Shrinkings, Summaries
from storage.threads import Threads, Turns
from storage.traits import Sightings, Traits
from storage.transcripts import Transcripts
from storage.vectors import Vectors


class Store:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self.board = Board(sql)
        self.inbox = Inbox(sql)
        self.outbox = Outbox(sql)
        self.channels = Channels(sql)
        self.people = People(sql)
        self.marks = Marks(sql)
        self.messages = Messages(sql)
        self.history = History(sql)
        self.threads = Threads(sql)
        self.turns = Turns(sql)
        self.summaries = Summaries(sql)
        self.shrinkings = Shrinkings(sql)
        self.entries = Entries(sql)
        self.changes = Changes(sql)
        self.backers = Backers(sql)
        self.amendments = Amendments(sql)
        self.shelf_files = ShelfFiles(sql)
        self.documents = Documents(sql)
        self.profiles = Profiles(sql)
        self.traits = Traits(sql)
        self.sightings = Sightings(sql)
        self.calls = Calls(sql)
        self.spending = Spending(sql)
        self.search = Search(sql)
        self.vectors = Vectors(sql)
        self.checkpoints = Checkpoints(sql)
        self.blobs = Blobs(sql)
        self.subtasks = Subtasks(sql)
        self.approvals = Approvals(sql)
        self.schedules = Schedules(sql)
        self.transcripts = Transcripts(sql)
        self.analysis = Analysis(sql)
        self.experiments = Experiments(sql)
        self.signals = Signals(sql)
        self.dump = Dump(sql)
        self.expiry = Expiry(sql)
        self.erasure = Erasure(sql)

    async def lock(self, *name: str) -> None:
        """Until this transaction ends, others that lock the same name wait. On SQLite every other writer does."""
        await locks.lock(self._sql, *name)
