"""Programs that read all they can, and a model that offers all it is shown, in workspaces whose audiences change."""

import re
import uuid
from contextlib import suppress

import pytest

from adapters.testing.model import calls
from bot.errors import UsageError
from bot.events import Command
from storage.places import Person
from tests.bot.actions.test_audience_property import MEMBERS, SECRET, World

CHANNELS = ("red", "green", "blue")


class ActingWorld(World):
    def __init__(self, chat, seed):
        super().__init__(chat, seed)
        self.offers = []  # as each was shown, with its sender and its channel
        self.read = self.sent = 0

    async def step(self):
        pick = self.random.choice
        channel = pick(CHANNELS)
        who = pick(sorted(MEMBERS))
        match pick(["say", "change", "read", "offer", "offer", "press", "press"]):
            case "say":
                author = pick(sorted(self.readers[channel] - {"guest"}))
                await self.chat.say(f"the plan is {self.secret(channel)}", by=author, channel=channel)
            case "change":
                await self.set_audience(channel, pick(self.kinds))
            case "read":
                await self.program_reads(who)
            case "offer":
                await self.offer(who, channel)
            case "press" if self.offers:
                shown, sender, target = self.offers.pop(self.random.randrange(len(self.offers)))
                await self.press(shown, sender, target, pick([sender, sender, who]))

    async def program_reads(self, who):
        """All that a person's program can get. It is never more than they can read now."""
        programs = self.chat.baton.programs
        person = Person("memory", who, who)
        self.chat.clock.passed += 10  # within the rate limit
        results = [await programs.read_memory(person, "")]
        reads = [("search_history", {"query": "plan uses"})]
        reads += [("read_messages", {"channel": name}) for name in self.readers]
        for tool, arguments in reads:
            with suppress(UsageError):
                results.append(await programs.run_tool(person, tool, arguments))
        words = set(SECRET.findall(" ".join(results)))
        for word in words:
            assert any(who in self.readers[home] for home in self.homes[word]), f"{who}'s program read {word}"
        self.read += len(words)
        return " ".join(sorted(words)) or "nothing"

    async def offer(self, who, target):
        before = len(self.platform.posts)
        if self.random.random() < 0.5:
            with suppress(UsageError):
                text = await self.program_reads(who)
                await self.chat.baton.programs.offer_post(Person("memory", who, who), target, text)
            await self.chat.baton.runner.settled()
        else:
            origin = self.random.choice(sorted(name for name, readers in self.readers.items() if who in readers))
            self.chat.model.script = [
                calls("search_history", query="plan"),
                lambda _: calls("post", channel=target, text=f"@alice @bob @carol {self.everything()}"),
            ]
            await self.chat.ask("announce the plan", by=who, channel=origin)
        new = list(self.platform.posts.values())[before:]
        assert not any(post.text.startswith(f"**{who}**, by way") for post in new), "it was posted with no press"
        for shown in (post for post in new if "Shall I post" in post.text):
            assert who in self.readers[target]
            self.offers.append((shown, who, target))

    async def press(self, shown, sender, target, presser):
        """Only a sender's own press carries words to a wider audience, and only those that they were shown."""
        before = len(self.platform.posts)
        await self.chat.deliver(Command(shown.place, uuid.uuid4().hex, presser, shown.buttons[0].command))
        for post in list(self.platform.posts.values())[before:]:
            if re.match(r"\*\*\w+\*\*, by way", post.text):
                assert presser == sender and sender in self.readers[target]
                assert post.place.channel == target and shown.text.endswith(post.text) and not post.pings
                assert ("guest" in self.readers[target]) == ("Guests" in shown.text)
                self.sent += 1
                for word in SECRET.findall(post.text):
                    self.homes[word].add(target)


@pytest.mark.parametrize("seed", range(3))
async def test_posts_and_programs_keep_to_their_audiences(chat, seed):
    world = ActingWorld(chat, seed)
    await world.open()
    for _ in range(45):
        await world.step()
        world.check()
    assert world.read and world.sent
