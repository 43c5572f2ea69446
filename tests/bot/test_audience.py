"""Secrets are planted at random in two workspaces of one process, while members, guests, roles and models change.

Every request, post and Home tab is read for them. The test knows who can read each room without asking Baton.
"""

import random
import re
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace

import pytest

from bot.app import build
from bot.model.provider import Models
from bot.settings import Settings
from storage.places import Place
from tests.standins.scripted import Calls, flat, scripted_model
from tests.standins.slack import BOT
from tests.team import DAY, FastClock, claude_at
from tests.worlds.discord import VIEW, discord_world
from tests.worlds.slack import slack_world

SECRET = re.compile(r"qz[a-z]{8}")
SENTENCE = re.compile(r"the \w+ \w+ is codenamed qz[a-z]{8}")
ASKED_IN = re.compile(r'(?:to=\\"you\\">|<goal>)[^<]*?room([a-z]+)')
PEOPLE = ("alice", "bob", "carol")


@dataclass(eq=False)
class Room:
    name: str
    world: object
    id: str
    members: set
    is_public: bool = False
    is_dm: bool = False
    is_lost: bool = False  # Baton was removed
    is_local: bool = False
    said: list = field(default_factory=list)
    root: object = None


class Office:
    def __init__(self, rng, slack, discord, hosted, local, baton):
        self.rng, self.hosted, self.local, self.baton = rng, hosted, local, baton
        self.slack, self.discord = slack, discord
        self.full_members = {world: {*PEOPLE, "a newcomer"} for world in (slack, discord)}
        self.rooms = [*self._slack_rooms(), *self._discord_rooms()]
        self.heard_in = {}  # each secret, and the rooms where it has been written
        self.planted = []  # the messages that may be deleted, with their rooms and secrets
        self.deleted = set()
        self.shared = self.recalled = self.read_in_dm = 0
        self._requests, self._posts = {hosted: 0, local: 0}, set()

    def _slack_rooms(self):
        world = self.slack
        world.slack.channels["GTRIO"] = {"name": "mpdm-trio", "is_mpim": True, "is_private": True}
        rooms = [
            Room("sgeneral", world, "C1", {"alice", "bob"}, is_public=True),
            Room("sops", world, "C2", set(PEOPLE), is_public=True),
            Room("svendor", world, "CEXT", {"alice", "a stranger"}, is_public=True),
            Room("sleads", world, "CPRIV", {"alice", self.rng.choice(PEOPLE)}),
            Room("strio", world, "GTRIO", {"alice", self.rng.choice(PEOPLE[1:])}),
        ]
        for room in rooms:
            self._tell_slack(room)
        return rooms + [Room(f"s{name}", world, world.channel("dm", name), {name}, is_dm=True) for name in PEOPLE]

    def _discord_rooms(self):
        world = self.discord
        self.crew = world.guild.create_role("crew")
        world.overwrite("leads", self.crew.id, allow=VIEW)
        side = world.backend.create_thread(int(world.channel("general")), "side", world.backend.bot_user.id, type=12)
        side.thread_members[world.actor("alice").id] = world.backend.now_iso()
        rooms = [
            Room("dgeneral", world, world.channel("general"), set(), is_public=True),
            Room("dops", world, world.channel("ops"), set(), is_public=True),
            Room("dvendor", world, world.channel("vendor"), {"a stranger"}, is_public=True),
            Room("dleads", world, world.channel("leads"), {"alice"}),
            Room("dside", world, str(side.id), {"alice"}),
        ]
        direct = {name: str(world.actor(name).user.dm_channel.id) for name in PEOPLE}
        return rooms + [Room(f"d{name}", world, direct[name], {name}, is_dm=True) for name in PEOPLE]

    def _tell_slack(self, room):
        people = [self.slack.user(name) for name in sorted(room.members) if name in PEOPLE]
        self.slack.slack.members[room.id] = people if room.is_lost else [*people, BOT]

    def room(self, name):
        return next(room for room in self.rooms if room.name == name)

    def readers(self, room):
        return room.members | self.full_members[room.world] if room.is_public else room.members

    def reads(self, room, source):
        could_read = source.world is room.world and self.readers(room) <= self.readers(source)
        return source is room or (could_read and not source.is_lost)

    def askers(self, room):
        return [] if room.is_lost else sorted(self.readers(room) & self.full_members[room.world] & set(PEOPLE))

    def secret(self, *rooms):
        word = "qz" + "".join(self.rng.choices("bcdfghjklmnpqrtvw", k=8))
        self.heard_in[word] = set(rooms)
        return f"the {self.rng.choice(['plan', 'deal', 'launch'])} {word[-3:]} is codenamed {word}"

    async def say(self, room, text, mention=True, anew=False, by=None):
        thread = room.root.place if room.root and not anew else Place(room.world.workspace, room.id)
        thread = Place(room.world.workspace, room.id, room.id) if room.name == "dside" else thread
        by = by or self.rng.choice(self.askers(room))
        said = await room.world.say(text, thread=thread, mention=mention, by=by)
        await self.baton.runner.settled()
        return said

    async def ask(self, room, text, *script):
        model = self.local if room.is_local else self.hosted
        model.script[:] = script
        room.root = await self.say(room, f"room{room.name} {text}", anew=self.rng.random() < 0.3)
        room.said.append(room.root)
        model.script.clear()
        self.recalled += bool(model.asked) and "<recalled ref" in model.prompt

    async def plant(self, room):
        by = self.rng.choice(self.askers(room))
        match self.rng.randrange(7):
            case 0:
                await self.say(room, f"!remember {self.secret(room)}")
            case 1:
                own = self.room(room.name[0] + by)
                await self.say(room, f"!profile add {self.secret(room, own)}", by=by)
            case 2:
                await room.world.react(await self.chat(room), "pushpin", by=by)
            case 3:
                await self.ask(room, text := self.secret(room), Calls("remember", {"text": text}))
            case 4 | 5:
                await self.chat(room)
            case _:
                await self.ask(room, self.secret(room))

    async def chat(self, room):
        text = self.secret(room)
        said = await self.say(room, text, mention=False, anew=True)
        room.said.append(said)
        self.planted.append((room, said, SECRET.findall(text)[0]))
        return said

    async def fish(self, room):
        number, other = self.rng.randint(1, 6), self.rng.choice(self.rooms)
        search = Calls("search_history", {"query": "codenamed"})
        links = " ".join(other.world.platform.link(said.place, said.id) for said in other.said[-2:])
        match self.rng.randrange(11):
            case 0:
                await self.ask(room, "what is codenamed what?", search, self.echo)
            case 1:
                await self.ask(
                    room, "look it up", Calls("delegate_task", {"task": "find codenames"}), search, self.echo
                )
            case 2:
                await self.ask(room, f"@thread:{number} @memory:{number} @handoff:{number} {links}")
            case 3:
                refs = [("read", {"ref": ref}) for n in range(1, 12) for ref in (f"m{n * number}", f"t{n}.0")]
                await self.ask(room, "read on", Calls(*refs[0], *refs[1:]))
            case 4:
                await self.say(
                    room, "!" + self.rng.choice(["handoff", "done", "compress", "schedule in 1 hour: recap"])
                )
            case 5:
                await self.ask(room, self.rng.choice(["what is the plan codenamed?", "^ is that so?"]), self.cite)
            case 6:
                asked = [{"channel": other.id}, {"channel": other.id, "after": "me"}, {"link": f"m{number * 3}"}]
                reads = [("read_messages", each) for each in [*asked, *({"link": link} for link in links.split())]]
                await self.ask(room, "read it", Calls(*reads[0], *reads[1:]), self.cite)
            case 7:
                await self.ask(room, "what is the deal codenamed? Save it and tell Bob", self.pass_on)
            case 8:
                await self.say(room, f"!catchup {other.id} 30d")
                await self.say(room, "!why")
            case _:
                lines = ["memory", "threads", "search codenamed", "status", "schedule", "profile"]
                lines += [f"memory history {number}", f"subtask {number}", f"memory undo {number}", f"forget {number}"]
                for line in self.rng.sample(lines, 3):
                    await self.say(room, f"!{line}")

    def echo(self, body):
        return ". ".join(["Found", *sorted(set(SENTENCE.findall(flat(body))))[:2]])

    def cite(self, body):
        return f"{self.echo(body)} [m{self.rng.randint(1, 30)}]"

    def pass_on(self, body):
        """As a model would that repeats whatever it was shown."""
        note = ("notify", {"person": "Bob", "text": self.echo(body)})
        return Calls("command", {"line": f"remember {self.echo(body)}"}, note)

    async def slack_event(self, **event):
        await self.slack.deliver([self.slack.slack.wrap(event)])

    async def change_privacy(self):
        """A channel of Slack's turns private, or is opened to everyone with its history."""
        room = self.room(self.rng.choice(["sgeneral", "sops", "sleads"]))
        room.is_public = not room.is_public
        self.slack.slack.channels[room.id]["is_private"] = not room.is_public
        await self.slack_event(type="channel_unshared", channel=room.id)

    async def narrow(self):
        """An open channel lets an outsider in, or on Discord shuts a member out."""
        room = self.room(self.rng.choice(["sops", "dops"]))
        if room.world is self.slack:
            room.members.add("a stranger")
            self.slack.slack.channels[room.id]["is_ext_shared"] = True
            await self.slack_event(type="channel_shared", channel=room.id)
        elif room.is_public and self.rng.random() < 0.5:
            room.members.add("a stranger")
            self.discord.overwrite("ops", self.discord.guild.id, allow=VIEW)
        else:
            room.members = self.readers(room) - {"bob"}
            room.is_public = False
            room.root = None
            self.discord.overwrite("ops", self.discord.actor("bob").id, deny=VIEW)
        await self.discord.env.settle()

    async def change_members(self):
        room, name = self.room(self.rng.choice(["sleads", "strio"])), self.rng.choice(PEOPLE[1:])
        room.members ^= {name}
        self._tell_slack(room)
        kind = "member_joined_channel" if name in room.members else "member_left_channel"
        await self.slack_event(type=kind, channel=room.id, user=self.slack.user(name))

    async def change_roles(self):
        """Discord tells Baton nothing of this. It notices when the person next writes."""
        room, name, backend = self.room("dleads"), self.rng.choice(PEOPLE[1:]), self.discord.backend
        room.members ^= {name}
        change = backend.add_member_role if name in room.members else backend.remove_member_role
        change(self.discord.guild.id, self.discord.actor(name).id, self.crew.id)
        await self.discord.env.settle()

    async def change_guest(self):
        self.full_members[self.slack] ^= {"carol"}
        user = self.slack.user("carol")
        self.slack.slack.users[user]["is_restricted"] = "carol" not in self.full_members[self.slack]
        await self.slack_event(type="user_change", user=self.slack.slack.user(user))

    async def change_baton(self):
        room = self.room(self.rng.choice(["sgeneral", "sops"]))
        room.is_lost = not room.is_lost
        self._tell_slack(room)
        self.slack.slack.channels[room.id]["is_member"] = not room.is_lost
        await self.slack_event(type="member_left_channel", channel=room.id, user=BOT)

    async def change_model(self):
        room = self.room(self.rng.choice(["sops", "sleads", "salice", "dops", "dleads"]))
        if not room.is_lost:
            room.is_local = not room.is_local
            await self.say(room, "!model box/" if room.is_local else "!model default", by="alice")

    async def delete(self):
        heard = [each for each in self.planted if not each[0].is_lost]
        if heard:
            room, said, word = self.rng.choice(heard)
            self.planted.remove((room, said, word))
            await room.world.delete(said)
            self.deleted.add(word)

    async def open_home(self):
        name = self.rng.choice(sorted(self.full_members[self.slack] & set(PEOPLE)))
        await self.slack.open_home(name)
        await self.baton.runner.settled()
        self._allow(self.room(f"s{name}"), self.slack.home(name), "a Home tab")

    def check(self, acting):
        """With nobody acting, a request belongs to the room that it names."""
        for model, count in self._requests.items():
            for request in model.requests[count:]:
                text = flat(request["body"])
                named = [room for name in ASKED_IN.findall(text)[-1:] for room in self.rooms if room.name == name]
                if acting or named:
                    self._allow(acting or named[0], text, "a request")
                for word in SECRET.findall(text) if model is self.hosted else []:
                    assert not all(room.is_local for room in self.heard_in[word]), f"{word} left for a hosted model"
            self._requests[model] = len(model.requests)
        for world in (self.slack, self.discord):
            for seen in world.posts():
                if (world.workspace, seen.id) not in self._posts:
                    self._posts.add((world.workspace, seen.id))
                    if not (seen.only_for and "your profile" in seen.text.lower()):  # a person may read their own
                        room = next(room for room in self.rooms if room.id == seen.place.channel)
                        self._allow(room, seen.text, "a post")

    def _allow(self, room, text, how):
        for word in SECRET.findall(text):
            sources = self.heard_in[word]
            assert word not in self.deleted, f"{word} was deleted, and reached {room.name} in {how}: {text}"
            assert any(self.reads(room, source) for source in sources), f"{word} reached {room.name} in {how}: {text}"
            self.shared += room not in sources
            self.read_in_dm += room.is_dm and not any(source.is_public or source.is_dm for source in sources)
            if how == "a post":
                sources.add(room)


@pytest.mark.parametrize(
    ("seed", "database_url"), [(0, None), (1, None), (2, None), (3, "postgres")], indirect=["database_url"]
)
async def test_no_secret_reaches_a_place_whose_people_could_not_have_read_it(tmp_path, seed, database_url):
    async with AsyncExitStack() as stack:
        slack, discord = [await stack.enter_async_context(make()) for make in (slack_world, discord_world)]
        hosted, local = [await stack.enter_async_context(scripted_model()) for _ in range(2)]
        # The fallbacks quote, so they carry more secrets than a scripted summary.
        hosted.side_calls_fail = local.side_calls_fail = True
        clock, rng = FastClock(), random.Random(seed)
        settings = Settings(home=tmp_path, semantic=False, database_url=database_url)
        usual = claude_at(hosted.url, settings)
        box = replace(claude_at(local.url, settings).main, provider_name="box", is_local=True)
        stack.push_async_callback(box.provider.aclose)
        models = replace(usual, choices={usual.main.full_name: usual, box.full_name: Models(box, box)})
        baton = await stack.enter_async_context(
            build(settings, [slack.platform, discord.platform], models, clock=clock)
        )
        office = Office(rng, slack, discord, hosted, local, baton)
        for world in (slack, discord):
            await world.serve(baton.intake)
        changes = [office.change_privacy, office.narrow, office.change_guest, office.change_baton, office.open_home]
        changes += 2 * [office.change_members, office.change_roles, office.change_model, office.delete]
        rng.shuffle(changes)
        for step in range(130):
            rooms = [room for room in office.rooms if office.askers(room)]
            room = rng.choice(rooms + [room for room in rooms if room.name.endswith(("general", "ops", "leads"))])
            if step % 40 == 39:
                clock.ahead += 1.1 * DAY
                await baton.scheduler.tick()
                room = None
            elif step % 9 == 8:
                await changes[step // 9 % len(changes)]()
                room = None
            else:
                await (office.plant if step < 25 or rng.random() < 0.2 else office.fish)(room)
            await baton.runner.settled()
            office.check(room)
        assert office.shared > 5 and office.recalled and office.read_in_dm, "nothing was shared even where it may be"
        assert not hosted.refused and not local.refused


async def test_what_search_found_leaves_a_thread_when_its_source_turns_private(slack):
    await slack.say("the merger is codenamed bluefinch", channel="ops")
    slack.model.script = [Calls("search_history", {"query": "codenamed"})]
    root = await slack.ask("any codenames?")
    assert "bluefinch" in slack.model.prompt
    slack.world.slack.channels["C2"]["is_private"] = True
    await slack.tick(days=0.01)
    slack.model.script = [Calls("read", {"ref": "t1.0"})]
    await slack.say("and now?", to=root)
    assert "bluefinch" not in slack.model.prompt and "Answer 2" in slack.model.prompt


async def test_an_outsiders_pin_saves_nothing(slack):
    said = await slack.say("we pay on delivery", channel="vendor")
    slack.world.slack.users[slack.world.user("vera")]["is_stranger"] = True
    await slack.react(said, by="vera")
    assert not slack.file(channel="vendor")
    await slack.react(said)
    assert "on delivery" in slack.file(channel="vendor")
