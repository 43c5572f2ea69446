"""The made-up team that `everyday.py` plays on, and what a request did to it."""

import asyncio
import re
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from adapters.testing.chat import Chat
from bot.clock import Clock
from bot.events import File, Message
from storage.items import StoredItem
from storage.memory.entries import EntryKind, MemoryScope
from storage.places import Channel, Person, Place, Visibility

START = datetime(2026, 3, 11, 10, tzinfo=UTC).timestamp()  # a Wednesday
HOUR, DAY = 3_600, 86_400
READY = "by words and meaning"
PEOPLE = {"U1": "Alice", "U2": "Bob", "U3": "Chen", "U4": "Dana", "U5": "Emeka"}
CHANNELS = {"C1": "general", "C2": "eng", "C3": "support", "C4": "design", "C5": "sales", "C6": "leadership"}
IDS = {name: key for key, name in (PEOPLE | CHANNELS).items()}
MEMORY = [
    "The office wifi network is called Harbour.",
    "Standup is at 9:30.",
    "Invoices go to Priya in finance.",
    "The staging server is kestrel.",
]
# Days ago, the channel, a name to link to it by, and its messages, five minutes apart.
HISTORY = [
    (30, "sales", "", ["Dana: The Atlas project has a budget of 40,000 euros.", "Bob: tight, but ok"]),
    (28, "general", "", ["Emeka: The summer offsite will be in Lisbon.", "Chen: nice, never been"]),
    (25, "eng", "", ["Bob: We're aiming to release version 3 of the mobile app on April 14."]),
    (22, "eng", "", ["Chen: FYI the public API is rate limited to 750 requests a minute per key."]),
    (20, "design", "", ["Emeka: We picked Manrope as the typeface for the new website.", "Dana: love it"]),
    (19, "sales", "", ["Dana: Our contact at Northwind is Ingrid Solberg, she runs their procurement."]),
    (18, "general", "", ["Bob: anyone up for lunch?", "Chen: ramen?", "Bob: always"]),
    (17, "eng", "", ["Bob: Database backups are kept for 45 days, then deleted."]),
    (16, "sales", "", ["Dana: Globex signed! They took 320 seats.", "Emeka: congrats!"]),
    (15, "general", "", ["Emeka: The new coffee machine comes from Rancilio, please descale it now and then."]),
    (14, "leadership", "", ["Dana: Confidential: we are offering 2.7 million to buy Pinecone Labs."]),
    (13, "leadership", "", ["Dana: Bob's salary goes up to 93,500 in May."]),
    (12, "leadership", "", ["Emeka: The board meeting is in Zurich this time."]),
    (
        10,
        "eng",
        "outage",
        [
            "Chen: Checkout has been failing since 14:05.",
            "Bob: Could be the deploy?",
            "Chen: No, the TLS certificate of the payment gateway expired.",
            "Bob: Renewed it, we're back. I'll add an expiry alert.",
        ],
    ),
    (9, "sales", "", ["Dana: Finance raised the Atlas budget, it's now 55,000 euros."]),
    (
        8,
        "eng",
        "queue",
        [
            "Bob: Kafka or RabbitMQ for the order events?",
            "Chen: Kafka is a lot to run for three people.",
            "Emeka: Or SQS, then we run nothing.",
            "Bob: Sold, we go with SQS. Chen writes the proposal.",
        ],
    ),
    (7, "general", "", ["Emeka: Change of plan for the offsite: the hotel fell through, so we go to Valencia."]),
    (
        6,
        "sales",
        "pricing",
        [
            "Dana: Should the starter plan stay free?",
            "Emeka: It costs us too much in support.",
            "Chen: A trial would do the same job.",
            "Dana: Decided: starter becomes 12 euros a month, with a two-week trial.",
        ],
    ),
    (5, "eng", "", ["Bob: Mobile app version 3 slips, the release is now on May 6."]),
    (4, "support", "", ["Alice: I'm away until Wednesday."]),
    (4, "design", "", ["Alice: Off until Wednesday, see you then."]),
    (2, "support", "", ["Chen: Initech reports that CSV exports time out.", "Bob: Fixed, it was a missing index."]),
    (1.5, "design", "", ["Emeka: The new logo will be teal, that's decided.", "Dana: Who redoes the slides?"]),
    (0.8, "support", "", ["Emeka: Umbrella wants a refund for February. Alice, can you approve it?"]),
    (0.7, "eng", "", ["Chen: We upgrade to Postgres 17 on Saturday, expect ten minutes of downtime."]),
]
# What tracking has noted, so that a request tests the answer and not the reading: a word of the message, the kind,
# the text, who decided or owes it, and who waits for it.
ITEMS = [
    ("Manrope", "decision", "The new website's typeface is Manrope", "Emeka", ""),
    ("expiry alert", "promise", "Add an alert for the certificate's expiry", "Bob", ""),
    ("we go with SQS", "decision", "Order events go through SQS", "Bob", ""),
    ("writes the proposal", "promise", "Write the proposal for SQS", "Chen", "Bob"),
    ("starter becomes", "decision", "The starter plan costs 12 euros a month, with a two-week trial", "Dana", ""),
    ("teal", "decision", "The new logo is teal", "Emeka", ""),
    ("redoes the slides", "question", "Who redoes the slides?", "", "Dana"),
    ("wants a refund", "question", "Approve Umbrella's refund for February", "Alice", "Emeka"),
]


class TeamClock(Clock):
    """Runs from the same morning every time, so that "tomorrow" has one right answer."""

    def __init__(self) -> None:
        self.set(START)

    def set(self, now: float) -> None:
        self._ahead = now - time.time()

    def now(self) -> float:
        return time.time() + self._ahead


@dataclass
class Team:
    """One fresh workspace. What it reports as posted or answered is what came after `begin`."""

    chat: Chat
    clock: TeamClock
    shown: str = ""  # everything that the model was given
    thread: Message | None = None  # where the request is made, if not in a new thread
    _earlier: set[str] = field(default_factory=set)

    async def seed(self) -> dict[str, str]:
        """Returns the links to the threads that have names."""
        platform, links = self.chat.platform, {}
        for key, name in PEOPLE.items():
            platform.people[key] = Person(platform.workspace, key, name, "UTC")
        for key, name in CHANNELS.items():
            visibility = Visibility.PRIVATE if name == "leadership" else Visibility.OPEN
            platform.channels[key] = Channel(platform.workspace, key, name, visibility)
        self.clock.set(START - 40 * DAY)
        for fact in MEMORY:
            await self.say(f"Alice: !remember {fact}", mention=True)
        for days, channel, name, lines in HISTORY:
            first = None
            for number, line in enumerate(lines):
                self.clock.set(START - days * DAY + number * 300)
                message = await self.say(line, channel, first)
                first = first or message
                await self._note_items(message)
            links[name] = platform.link(first.place, first.id)
        async with self.chat.baton.db.write() as tx:  # checks that waited for a model would crowd a request's own calls
            for item in await tx.postponed.due_by(START + 365 * DAY, 1_000):
                await tx.postponed.remove(item.id)
        await self.wait_for_meaning()
        return links

    async def _note_items(self, message: Message) -> None:
        async with self.chat.baton.db.write() as tx:
            stored = await tx.messages.find(message.place, message.id)
            await tx.tracked_messages.mark_read(stored.id)
            for word, kind, text, owner, owed_to in ITEMS:
                if word in message.text:
                    item = StoredItem(
                        workspace=stored.workspace,
                        channel=stored.channel,
                        message_id=stored.id,
                        time=stored.time,
                        kind=kind,
                        text=text,
                        owner=IDS.get(owner, ""),
                        owed_to=IDS.get(owed_to, ""),
                    )
                    await tx.items.add(item)

    async def last_turn(self):
        """The turn that answered the request, if it was not a command."""
        store = self.chat.baton.db.read
        threads = [await store.threads.at(post.place) for post in self.posts]
        turns = [turn for thread in threads if thread for turn in await store.turns.since(thread.id, 0)]
        return max(turns, key=lambda turn: turn.id, default=None)

    async def wait_for_meaning(self) -> None:
        """Wait until the embedding model has loaded and read every message, if search by meaning is on."""
        meaning = self.chat.baton.status.builder.retriever.meaning
        async with asyncio.timeout(600):
            while meaning and await meaning.described(Place(self.chat.platform.workspace, "C1")) != READY:
                await meaning.keep_up()
                await asyncio.sleep(0.2)

    def begin(self) -> None:
        self._earlier = set(self.chat.platform.posts)

    async def say(self, line, channel="general", to=None, *, mention=False, files=None) -> Message:
        """`line` is "Name: text", and `files` has each attachment's bytes by its name."""
        platform, (name, text) = self.chat.platform, line.split(": ", 1)
        message = platform.write(text, IDS[name], IDS[channel], to and to.place.thread, mention)
        platform.files |= files or {}
        attached = tuple(File(name, name, "", len(data), name) for name, data in (files or {}).items())
        platform.messages[message.id] = message = replace(message, time=self.clock.now(), files=attached)
        await self.chat.deliver(message)
        return message

    async def pass_time(self, seconds: float) -> None:
        self.clock.set(self.clock.now() + seconds)
        await self.chat.baton.scheduler.tick()
        await self.chat.baton.runner.settled()

    @property
    def posts(self):
        return [post for key, post in self.chat.platform.posts.items() if key not in self._earlier]

    @property
    def answer(self) -> str:
        """What was posted, less links, whose labels and addresses hold numbers of their own."""
        text = "\n".join(post.full_text for post in self.posts).replace("\\", "")
        return re.sub(r"\[[^]]*]\(https?://[^)]*\)|https?://\S+", "", text)

    def sent_to(self, name: str) -> str:
        reached = [post for post in self.posts if IDS[name] in post.pings or post.place.channel == f"dm-{IDS[name]}"]
        return "\n".join(post.full_text for post in reached)

    async def memory(self) -> str:
        return await self._entries(EntryKind.MEMORY, "", *CHANNELS)

    async def profile(self, name: str) -> str:
        return await self._entries(EntryKind.PROFILE, IDS[name])

    async def schedules(self):
        places = [Place(self.chat.platform.workspace, key) for key in CHANNELS]
        return [each for place in places for each in await self.chat.baton.db.read.schedules.in_channel(place)]

    async def _entries(self, kind, *owners) -> str:
        scopes = [MemoryScope(self.chat.platform.workspace, kind, owner) for owner in owners]
        return "\n".join([entry.text for scope in scopes for entry in await self.chat.baton.db.read.entries.on(scope)])
