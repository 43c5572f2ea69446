import pytest

from tests.worlds.discord import discord_world


class Inbox:
    def __init__(self):
        self.events = []
        self.marks = {}
        self.forms = {}
        self.gaps = []

    async def accept(self, event):
        self.events.append(event)

    async def may_have_missed(self, workspaces):
        self.gaps.append(list(workspaces))

    async def form(self, place, user, command):
        return self.forms.get(command)

    async def mark(self, name):
        return self.marks.get(name)

    async def set_mark(self, name, value):
        self.marks[name] = value

    def of(self, kind):
        return [event for event in self.events if event.kind == kind]


@pytest.fixture
def inbox():
    return Inbox()


@pytest.fixture
async def world(inbox):
    async with discord_world() as world:
        await world.serve(inbox)
        yield world
