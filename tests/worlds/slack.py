"""A Slack workspace: the real adapter and SDK, against the loopback stand-in."""

import asyncio
import re
import time
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from aiohttp.test_utils import TestServer

from adapters.slack.platform import SlackPlatform
from bot.clock import Clock
from bot.settings import Settings
from storage.places import Place
from tests.standins.slack import APP_TOKEN, BOT, BOT_TOKEN, OTHER_BOT, TEAM, Slack, words
from tests.worlds.base import Said, Seen, until

CHANNELS = {"general": "C1", "ops": "C2", "leads": "CPRIV", "vendor": "CEXT"}
PING = re.compile(r"<!(here|channel|everyone|subteam)|<@\w|(?<!\w)@(here|channel|everyone)\b")


class SkippingClock(Clock):
    """For the adapter's waits for room in a rate limit, which pass at once."""

    skipped = 0.0

    def monotonic(self):
        return super().monotonic() + self.skipped

    async def sleep(self, seconds):
        self.skipped += seconds
        await asyncio.sleep(0)


class SlackWorld:
    """Once the adapter is serving, whatever a person does returns when the adapter has acknowledged it."""

    workspace = TEAM

    def __init__(self, slack):
        self.slack = slack
        self.platform = None
        self.clock = SkippingClock()
        self.changes = {}  # to the adapter's settings
        self._serving = None
        self._ids = {"alice": "UALICE", "bob": "UBOB", "alerts": OTHER_BOT}

    def settings(self, **changes):
        tokens = {"slack_bot_token": BOT_TOKEN, "slack_app_token": APP_TOKEN}
        return Settings(**{**tokens, "slack_api_url": f"{self.slack.url}/slack/", **changes})

    async def serve(self, intake):
        self._serving = asyncio.create_task(self.platform.serve(intake))
        await until(lambda: self.slack.sockets or self._serving.done())
        assert not self._serving.done(), self._serving.exception()

    async def restart(self):
        await self.stop()
        self.platform = SlackPlatform(self.settings(**self.changes), self.clock)
        await self.platform.connect()

    async def stop(self):
        if self._serving:
            self._serving.cancel()
            with suppress(asyncio.CancelledError):
                await self._serving
            self._serving = None
            await until(lambda: not self.slack.sockets)
        if self.platform:
            await self.platform.close()

    def user(self, name):
        user = self._ids.setdefault(name, f"U{len(self._ids):08}")
        self.slack.users.setdefault(user, {"name": name})
        return user

    @property
    def mention(self):
        return f"<@{BOT}>"

    def channel(self, name, by="alice"):
        return self.slack.direct(self.user(by)) if name == "dm" else CHANNELS[name]

    async def deliver(self, payloads, retry=0):
        if self.slack.sockets:
            envelopes = await self.slack.deliver(payloads, retry)
            await until(lambda: all(envelope in self.slack.acks for envelope in envelopes))

    async def say(self, text, *, by="alice", channel="general", thread=None, mention=False, files=None):
        where, root = (thread.channel, thread.thread or None) if thread else (self.channel(channel, by), None)
        extra = {"bot_id": "BALERTS", "bot_profile": {"name": by}} if by == "alerts" else {}
        if files:
            extra |= {"subtype": "file_share", "files": [self.slack.file(*each) for each in files.items()]}
        payloads = self.slack.write(escape(text), self.user(by), where, root, mention, **extra)
        await self.deliver(payloads)
        event = payloads[0]["event"]
        return Said(place_of(event), event["ts"])

    async def edit(self, said, text):
        """Slack repeats a mention that an edit brings in."""
        channel, edited = said.place.channel, {"ts": f"{time.time():.6f}"}
        payloads = self.slack.change(channel, said.id, text=escape(text), edited=edited)
        if f"<@{BOT}>" in text:
            payloads.append(self.slack.wrap({**self.slack.messages[channel, said.id], "type": "app_mention"}))
        await self.deliver(payloads)

    async def delete(self, said):
        await self.deliver(self.slack.remove(said.place.channel, said.id))

    async def react(self, said, emoji, *, by="alice", add=True):
        await self.deliver(self.slack.react(said.place.channel, said.id, emoji, self.user(by), add))

    async def slash(self, line, *, by="alice", channel="general"):
        await self.deliver([self.slack.slash(escape(line), self.user(by), self.channel(channel, by))])

    async def press(self, seen, label, *, by="alice", fill=None):
        message = next(each for each in self._own() if each["ts"] == seen.id)
        block, button = next((block, button) for block, button in buttons(message) if button["text"]["text"] == label)
        shown = {} if seen.only_for else {"message": message}
        action = {**button, "block_id": block["block_id"]}
        press = self.slack.interaction("block_actions", self.user(by), seen.place.channel, actions=[action], **shown)
        await self._press(press, fill)

    async def open_home(self, by="alice"):
        event = {"type": "app_home_opened", "tab": "home", "user": self.user(by), "channel": self.channel("dm", by)}
        await self.deliver([self.slack.wrap(event)])

    def home(self, by="alice"):
        return words([block for block in self.slack.homes[self.user(by)]["blocks"] if block["type"] != "actions"])

    async def press_at_home(self, label, *, by="alice", fill=None):
        view = self.slack.homes[self.user(by)]
        block, button = next((block, button) for block, button in buttons(view) if button["text"]["text"] == label)
        action = {**button, "block_id": block["block_id"]}
        press = self.slack.interaction("block_actions", self.user(by), "", actions=[action], view=view)
        await self._press({key: press[key] for key in press.keys() - {"channel", "response_url"}}, fill)

    async def _press(self, press, fill):
        await self.deliver([press])
        if fill is not None:
            view = next(view for view in self.slack.views if view["id"] == "V" + press["trigger_id"])
            values = {
                field["block_id"]: {field["element"]["action_id"]: {"value": value or None}}
                for field, value in zip(view["blocks"], fill, strict=True)
            }
            submission = {key: press[key] for key in ("team", "user")}
            await self.deliver(
                [{**submission, "type": "view_submission", "view": {**view, "state": {"values": values}}}]
            )

    async def shortcut(self, said, *, by="alice"):
        channel = said.place.channel
        fields = {"callback_id": "remember", "message": self.slack.messages[channel, said.id]}
        await self.deliver([self.slack.interaction("message_action", self.user(by), channel, **fields)])

    def posts(self, holding=""):
        return [seen for seen in map(self._seen, self._own()) if holding in seen.text]

    def uploads(self):
        shared = [(message, file) for message in self._own() for file in message.get("files", [])]
        return [(place_of(message), file["name"], self.slack.contents[file["id"]]) for message, file in shared]

    def reactions(self, said):
        message = self.slack.messages[said.place.channel, said.id]
        return [each["name"] for each in message.get("reactions", []) if BOT in each["users"]]

    def _own(self):
        return sorted([*self.slack.posts(), *self.slack.ephemerals], key=lambda message: message["ts"])

    def _seen(self, message):
        reader = message.get("only_for")
        blocks = [block for block in message.get("blocks", []) if block["type"] != "actions"]
        return Seen(
            place=Place(TEAM, message["channel"], message.get("thread_ts", "")) if reader else place_of(message),
            id=message["ts"],
            text=words(blocks or message).replace("\u2060", ""),  # a word joiner does not show
            buttons=tuple(button["text"]["text"] for _, button in buttons(message)),
            only_for=self.slack.user(reader)["name"] if reader else "",
            pings=bool(PING.search(words(without_literal_text(message)))),
        )


def without_literal_text(message):
    """Slack reads no markup in rich text or in a table's cells. Only elements of their own kinds ping there."""
    blocks = [block for block in message.get("blocks", []) if block["type"] not in ("rich_text", "table")]
    return message | {"blocks": blocks}


def escape(text):
    """As Slack's client does, where `<@id>` stands for a mention that the person picked."""
    return re.sub(
        r"&lt;(@\w+|#\w+\|)&gt;", r"<\1>", text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    )


def place_of(message):
    root = message.get("thread_ts", message["ts"])
    return Place(TEAM, message["channel"], "" if message["channel"][0] == "D" and root == message["ts"] else root)


def buttons(message):
    blocks = [block for block in message.get("blocks", []) if block["type"] == "actions"]
    return [(block, button) for block in blocks for button in block["elements"]]


@asynccontextmanager
async def slack_world():
    slack, app = Slack(), web.Application()
    app.add_routes(slack.routes())
    async with TestServer(app) as server:
        slack.url = str(server.make_url("")).rstrip("/")
        world = SlackWorld(slack)
        try:
            await world.restart()
            yield world
        finally:
            await world.stop()
