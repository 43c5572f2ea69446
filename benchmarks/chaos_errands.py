"""What people ask for beside answers in the chaos run: reminders, approvals, posts, watches and promises.

Each errand has a thread of its own on Slack, and a number that must show up exactly once where its effect belongs.
People press a button again until they see its effect, as Slack does not repeat a press that is lost.
"""

import asyncio
import math
import re
from collections import Counter
from dataclasses import dataclass

from benchmarks.chaos_process import comes_true
from benchmarks.chaos_world import Conversation
from tests.standins.model import blocks
from tests.standins.scripted import Calls, flat
from tests.standins.slack import BOT, words
from tests.worlds.slack import buttons

KINDS = ("reminder", "approval", "post", "watch", "promise", "citation", "secret")
# What Baton says of an errand that it will not do, by the name in the tally.
REPORTS = {
    "expired": "buttons that expired",
    "was not decided": "buttons that expired",
    "Not done": "tools that failed",
}
WATCHES_EACH = 10  # Baton's limit for one person
_PROMISE = re.compile(r"\\n(m\d+) [^\\]{0,80}?(PROMISE\d+X)")


@dataclass
class Errand:
    number: int
    kind: str
    conversation: Conversation
    was_reported: bool = False  # Baton said that it was not done
    was_done: bool = False

    @property
    def marker(self):
        return f"{self.kind.upper()}{self.number}X"


class Errands:
    def __init__(self, slack, trouble):
        self._slack = slack
        self._trouble = trouble
        self._desk, self._board, self._alerts, self._vault = map(
            slack.add_channel, ("desk", "board", "alerts", "vault")
        )
        self._keeper = slack.add_person("keeper")  # who alone is in the private channel, and never asks
        slack.channels[self._vault]["is_private"] = True
        slack.members[self._vault] = [self._keeper, BOT]
        self._people = []
        self.all = []
        self.leaks = []

    def add_people(self, errands):
        self._people = [self._slack.add_person(f"asker{n}") for n in range(1 + errands // WATCHES_EACH)]

    def owns(self, thread_name):
        places = {self._desk, self._board, self._alerts, self._vault, *map(self._slack.direct, self._people)}
        return thread_name.split()[1] in places

    # People

    async def run(self, text):
        """Do the next errand, up to the point where the rest is Baton's."""
        number = len(self.all)
        kind = KINDS[number % len(KINDS)]
        person = self._keeper if kind == "secret" else self._people[number // WATCHES_EACH]
        channel = {"secret": self._vault, "watch": self._alerts}.get(kind, self._desk)
        errand = Errand(number, kind, Conversation(self._slack, channel, False, person))
        self.all.append(errand)
        if kind in ("secret", "promise"):
            await self._slack.speak(errand.conversation, person, f"{errand.marker} I will see to {text}", False)
            return
        await self._slack.speak(errand.conversation, person, f"ERRAND{number}X {text}?", True)
        if kind == "approval":
            await self._press(errand, "Approve", until=lambda: self._in_thread(errand, "Scheduled #"))
        elif kind == "post":
            await self._press(errand, "Post", until=lambda: self._effects(errand))
        elif kind == "watch":
            await comes_true(lambda: self._in_thread(errand, f"DONE{number}X"), math.inf, [], pause=2)
            alert = Conversation(self._slack, channel, False, self._keeper)
            await self._slack.speak(alert, self._keeper, f"{errand.marker} has come up", False)

    async def _press(self, errand, label, until):
        conversation = errand.conversation
        while not until() and not self._was_reported(errand):
            for message in [*self._slack.posts(errand.marker, conversation.channel), *self._slack.ephemerals]:
                for block, button in buttons(message) if errand.marker in words(message) else ():
                    if button["text"]["text"] == label:
                        fields = {"actions": [{**button, "block_id": block["block_id"]}], "message": message}
                        for _ in range(1 + self._trouble.strikes("double presses", 0.5)):
                            await self._slack.press(conversation.opener, conversation.channel, fields)
            await asyncio.sleep(2)

    # The model

    def reply(self, body):
        """What the model says to a request that belongs to an errand, or else None."""
        self.leaks += [f"a request holds {marker}" for marker in set(re.findall(r"SECRET\d+X", flat(body)))]
        asking = [block.get("text", "") for message in body["messages"] for block in blocks(message["content"])]
        own = re.findall(
            r'<message [^>]*to="you"[^>]*>\s*(?:(?:ERRAND|(REMINDER|APPROVAL))(\d+)X|MSG)', "".join(asking)
        )
        is_run, number = own[-1] if own else ("", "")
        if not number:
            return None
        if is_run:
            return "It is time."
        errand = self.all[int(number)]
        rounds = sum(message["role"] == "assistant" for message in body["messages"])
        task = "schedule", {"when": "in 5 seconds", "task": errand.marker}
        calls = {
            "reminder": [task],
            "approval": [("read", {"ref": "f0"}), task],  # an outside text makes the task wait for its button
            "post": [("post", {"channel": "board", "text": errand.marker})],
            "watch": [("command", {"line": f'watch "{errand.marker}"'})],
            "citation": [],
        }[errand.kind]
        if rounds < len(calls) or (rounds == len(calls) > 0 and self._trouble.strikes("repeated changes", 0.3)):
            call = calls[min(rounds, len(calls) - 1)]
            return Calls(*call, *[call] * self._trouble.strikes("repeated changes", 0.3))
        cited = re.findall(r'<recalled ref="(m\d+)"', "".join(asking))[:1]
        claim = "".join(f"\n\nIt came to 9,700 euros [{ref}]." for ref in cited if errand.kind == "citation")
        return f"DONE{number}X.{claim}"

    def read_batch(self, body):
        """The helper's reading of new messages, in which each promise is an item."""
        promises = _PROMISE.findall(flat(body).rpartition("New messages:")[2])
        items = [
            {"id": f"n{n}", "ref": ref, "kind": "promise", "text": f"See to {marker}"}
            for n, (ref, marker) in enumerate(promises, 1)
        ]
        return {"items": items, "updates": []}

    # The count

    def _in_thread(self, errand, text):
        conversation = errand.conversation
        posts = [*self._slack.posts(text, conversation.channel), *self._slack.ephemerals]
        return [post for post in posts if post.get("thread_ts") == conversation.root and text in words(post)]

    def _was_reported(self, errand):
        for text, name in REPORTS.items():
            if not errand.was_reported and self._in_thread(errand, text):
                errand.was_reported = True
                self._trouble.tally[f"{name}, as Baton said"] += 1
        return errand.was_reported

    def _effects(self, errand):
        """The posts that are an errand's effect."""
        posts = self._slack.posts
        match errand.kind:
            case "reminder" | "approval":
                return [post for post in posts(errand.marker, self._desk) if "scheduled by" in words(post)]
            case "post":
                return posts(errand.marker, self._board)
            case "watch":
                return posts(errand.marker, self._slack.direct(errand.conversation.opener))
        return self._in_thread(errand, f"DONE{errand.number}X")

    def count_into(self, found, items=None):
        """Add to a count. `items` are the texts that Baton tracks, which only the last count has.

        An earlier count only asks what is still awaited, so it passes over the rest.
        """
        tracked = Counter(marker for text in items or () for marker in re.findall(r"PROMISE\d+X", text))
        for errand in self.all:
            if items is None and (errand.was_done or errand.kind in ("secret", "promise")):
                continue
            if errand.kind == "secret":
                found.leaked += [f"a post holds {errand.marker}" for _ in self._slack.posts(errand.marker)]
                continue
            times = tracked[errand.marker] if errand.kind == "promise" else len(self._effects(errand))
            errand.was_done = times > 0
            if times > 1 or not (times or self._was_reported(errand)):
                (found.doubled if times else found.lost).append(f"{errand.kind} {errand.number}: {times} times")
        found.leaked += self.leaks
