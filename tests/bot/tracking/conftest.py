import re

import pytest

from bot.features.tracking.reading import BatchReading, ItemUpdate, NewItem
from storage.places import Channel, Visibility


class Helper:
    """Stands in for the helper model's understanding: it is told what each message means."""

    def __init__(self):
        self.requests = []
        self.items = {}  # by a phrase of the message
        self.updates = []

    def notes(self, phrase, kind, text=None, **more):
        self.items.setdefault(phrase, []).append({"kind": kind, "text": text or phrase} | more)

    def changes(self, phrase, target, change, **more):
        """`target` is a phrase of an item or a saved fact. One that the helper is not shown cannot be changed."""
        self.updates.append((phrase, target, {"change": change} | more))

    def read(self, text):
        self.requests.append(text)
        before, _, new = text.partition("New messages:")
        messages = re.findall(r"^(m\d+) (.*)$", new, re.MULTILINE)
        known = re.findall(r"^([ie]\d+)\b(.*)$", before, re.MULTILINE)
        items = []
        for ref, line in messages:
            for fields in (fields for phrase, each in self.items.items() if phrase in line for fields in each):
                objections = [re.search(rf"^(m\d+) .*{phrase}", text, re.M)[1] for phrase in fields.get("against", ())]
                items.append(NewItem(**{"id": f"n{len(items)}", "ref": ref, "objections": objections} | fields))
        known += [(item.id, item.text) for item in items]
        updates = [
            ItemUpdate(id=key, ref=ref, **fields)
            for phrase, target, fields in self.updates
            for ref, line in messages
            for key, listed in known
            if phrase in line and target in listed
        ]
        return BatchReading(items=items, updates=updates)


@pytest.fixture
def helper(chat):
    for name in ("alice", "bob", "zed"):
        chat.platform.channels[f"dm-{name}"] = Channel("memory", f"dm-{name}", "", Visibility.DIRECT, partner=name)
    made = Helper()
    chat.model.side[BatchReading] = lambda request: made.read(request.steps[0].text)
    return made


@pytest.fixture
def team_helper(team):
    made = Helper()

    def read(body):
        return made.read(body["messages"][0]["content"][0]["text"]).model_dump()

    team.model.side["BatchReading"] = read
    return made
