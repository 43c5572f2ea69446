"""Slack, Discord and the model on loopback, as they are on a bad day."""

import asyncio
import random
import re
import time
import uuid
from collections import Counter, defaultdict, deque
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.chaos_count import answer_to
from tests.standins.discord import BATON, DiscordStandin
from tests.standins.model import blocks
from tests.standins.scripted import Calls, Fails, Raw, ScriptedModel, Stalls
from tests.standins.slack import BOT, WRITES, Slack, words

ACK_SECONDS = 3
GARBLED = "GARBLED"  # an argument that is streamed as no JSON
LOGGED = 100  # entries that a stand-in keeps of its own log
_ADDRESSED = re.compile(r'<message [^>]*to="you"[^>]*>\s*MSG(\d+)X')


def asked(body):
    """The markers of this turn's messages to Baton, in the prompt's order. Quoted and overheard ones do not count."""
    turns = ([b["text"] for b in blocks(m["content"]) if "text" in b] for m in body["messages"][::-1])
    return next([int(n) for n in found] for texts in turns if (found := _ADDRESSED.findall("".join(texts))))


class Trouble:
    """Decides which requests go wrong, and tells whoever waits to kill Baton that their moment has come."""

    def __init__(self, seed):
        self.rng, self.tally, self.awaited = random.Random(seed), Counter(), {}
        self.last_call = self.last_write = time.monotonic()

    def strikes(self, name, chance):
        struck = self.rng.random() < chance
        self.tally[name] += struck
        return struck

    def reach(self, moment):
        if act := self.awaited.pop(moment, None):
            act()

    def middleware(self, platform):
        @web.middleware
        async def unreliable(request, handler):
            self.last_call = time.monotonic()
            if not platform.is_write(request):
                return await handler(request)
            self.last_write = self.last_call
            if self.strikes("platform 429s", 0.01):
                platform.limited_until = time.monotonic() + 0.9
            if self.strikes("platform 503s", 0.01):
                return web.Response(status=503)
            response = await handler(request)
            if response.status == 200 and request.method == "POST" and not request.path.endswith("update"):
                self.reach("after a post was stored")
            if response.status == 200 and request.transport and self.strikes("lost responses", 0.02):
                request.transport.abort()
            return response

        return unreliable


@dataclass
class Conversation:
    platform: object
    channel: str
    is_direct: bool
    opener: object  # who writes first
    root: str = ""
    is_shared: bool = False  # once a second person has written, Baton needs a mention
    written: float = 0.0


class MarkingModel(ScriptedModel):
    """Names the messages that it answers. Its logs are bounded."""

    def __init__(self):
        super().__init__()
        self.asked, self.side_calls, self.requests = (deque(maxlen=LOGGED) for _ in range(3))
        self.otherwise = self.reply

    def reply(self, body):
        return answer_to(asked(body), chars=self.reply_chars)

    def _bill(self, body, parts):
        if len(self._cache) > 100 * LOGGED:
            self._cache.clear()
        return super()._bill(body, parts)


class ChaosModel(MarkingModel):
    """Fails, stalls and misbehaves at random. `errands` answers the requests that are its own."""

    def __init__(self, trouble):
        super().__init__()
        self._trouble = trouble
        self.errands = None
        self.behaves = False
        self.failed = set()  # the messages that it gave no usable reply to
        self._garbling = set()  # the messages for which every call is broken

    async def _respond(self, request, body):
        shape = body.get("output_config", {}).get("format", {}).get("schema", {}).get("title")
        if shape == "BatchReading":
            self.side[shape] = self.errands.read_batch
        if shape and not self.behaves and self._trouble.strikes("helper's bad JSON", 0.03):
            message = {"id": "msg", "type": "message", "role": "assistant", "model": body["model"]}
            usage = {"input_tokens": 1, "output_tokens": 1}
            content = [{"type": "text", "text": '{"items": [{"id'}]
            return self._stream({**message, "content": content, "stop_reason": "end_turn", "usage": usage})
        return await super()._respond(request, body)

    def _stream(self, message):
        response = super()._stream(message)
        response.text = response.text.replace(f'\\"{GARBLED}\\"', "no, JSON")
        return response

    def reply(self, body):
        for_errand = self.errands.reply(body)
        if self.behaves:
            return for_errand or answer_to(asked(body))
        if self._trouble.strikes("model 529s", 0.03):
            return Fails(529, "overloaded_error")
        if self._trouble.strikes("model 429s", 0.01):
            return Fails(429, "rate_limit_error", {"retry-after": "1"})
        return for_errand or self._misbehaviour(body) or self._answer(body)

    def _misbehaviour(self, body):
        strikes = self._trouble.strikes
        markers = asked(body)
        has_called = any(block["type"] == "tool_result" for block in blocks(body["messages"][-1]["content"]))
        search = "search_history", {"query": "budget"}
        if has_called and strikes("turns of bad JSON", 0.1):
            self._garbling.add(markers[-1])
        if markers[-1] in self._garbling or strikes("calls with bad JSON", 0.02):
            self.failed.update(markers)
            return Calls("search_history", {"query": GARBLED})
        if strikes("empty replies", 0.02):
            self.failed.update(markers)
            return Raw([])
        if has_called and strikes("repeated calls", 0.2):
            return Calls(*search, search, search)
        if not has_called and strikes("tool calls", 0.08):
            return Calls(*search)
        return None

    def _content(self, reply):
        content = super()._content(reply)
        for block in content.content:
            if block["type"] == "tool_use":  # the log that the usual ids count is bounded here
                block["id"] = f"toolu_{uuid.uuid4().hex}"
        return content

    def _answer(self, body):
        strikes, loop = self._trouble.strikes, asyncio.get_running_loop()
        text = answer_to(asked(body), *((20, 700) if strikes("long answers", 0.03) else ()))
        middle = self._trouble.rng.randrange(1, len(text))
        if strikes("cut streams", 0.03):
            return Stalls(text[:middle], text[middle:], cut=True)
        if strikes("slow streams", 0.2):
            stalls, seconds = Stalls(text[:middle], text[middle:]), self._trouble.rng.uniform(0.5, 2.5)
            loop.call_later(seconds * 0.8, self._trouble.reach, "in a stream")
            loop.call_later(seconds, stalls.go.set)
            return stalls
        return text


@dataclass
class _Delivery:
    conversation: Conversation
    event: dict
    due: float
    awaited: bool  # as against a repeat of what Baton may have already
    envelope: str = ""
    retry: int = 0


class ChaosSlack(Slack):
    def __init__(self, trouble):
        super().__init__()
        self.calls, self._trouble, self._deliveries = deque(maxlen=LOGGED), trouble, []

    def add_person(self, name):
        self.users["U" + name.upper()] = {"name": name}
        return "U" + name.upper()

    def add_channel(self, name):
        self.channels["C" + name.upper()] = {"name": name, "is_channel": True}
        return "C" + name.upper()

    def is_write(self, request):
        return request.match_info.get("method") in WRITES

    def is_behind(self, conversation):
        """Nobody can keep the order of an event that is still on its way, so people let it arrive."""
        return any(each.awaited and each.conversation is conversation for each in self._deliveries)

    async def speak(self, conversation, person, text, mention):
        events = self.write(text, person, conversation.channel, conversation.root or None, mention)
        if not conversation.is_direct:
            conversation.root = conversation.root or events[0]["event"]["ts"]
        now, heard = time.monotonic(), bool(self.sockets)
        if heard:
            self._deliveries += [_Delivery(conversation, event, now, awaited=True) for event in events]
        if self._trouble.strikes("late repeats", 0.05 if heard else 0.5):
            late = now + self._trouble.rng.uniform(0, 8)
            self._deliveries += [_Delivery(conversation, event, late, awaited=False, retry=1) for event in events]
        await self.flush()

    async def press(self, person, channel, fields):
        if self.sockets:
            with suppress(ConnectionError):
                await self.deliver([self.interaction("block_actions", person, channel, **fields)])

    async def flush(self):
        """Send what is due. As at Slack, what is not acknowledged in time is sent again."""
        self._deliveries = [each for each in self._deliveries if self.acks.pop(each.envelope, None) is None]
        for each in list(self._deliveries):
            if self.sockets and each.due <= time.monotonic():
                each.due = time.monotonic() + ACK_SECONDS
                self._trouble.tally["redeliveries"] += bool(each.retry)
                with suppress(ConnectionError):
                    [each.envelope] = await self.deliver([each.event], each.retry)
                each.retry += 1

    async def drop(self):
        if self.sockets:
            await self._trouble.rng.choice(self.sockets).close()

    def threads(self):
        found = defaultdict(list)
        for message in self.messages.values():
            channel = message["channel"]
            root = message.get("thread_ts", "" if channel.startswith("D") else message["ts"])
            found[f"Slack {channel} {root}"].append((message["user"] == BOT, _shown(message)))
        return found


def _shown(message):
    """Beside blocks, `text` is only for notifications."""
    return words(message.get("blocks") or message["text"])


class ChaosDiscord(DiscordStandin):
    def __init__(self, trouble):
        super().__init__()
        self.typing, self._trouble = deque(maxlen=LOGGED), trouble
        self.app.middlewares.insert(0, trouble.middleware(self))

    def is_write(self, request):
        return request.method in ("POST", "PATCH") and "/messages" in request.path

    def is_behind(self, conversation):
        return False

    async def speak(self, conversation, person, text, mention):
        if conversation.root and conversation.root not in self.channels:
            await self.start_thread(conversation.root, "Meanwhile", conversation.channel, person)
        text = f"<@{BATON['id']}> {text}" if mention and not conversation.is_direct else text
        message = self._store(conversation.root or conversation.channel, person, text)
        if not conversation.is_direct:
            conversation.root = conversation.root or message["id"]
        for _ in range(1 + self._trouble.strikes("redeliveries", 0.03)):
            await self.announce(message)

    async def drop(self):
        await super().drop(resumable=not self._trouble.strikes("expired sessions", 0.3))

    async def _identify(self, socket, shard=(0, 1)):
        self.sessions = {name: each for name, each in self.sessions.items() if each.socket is not None}
        await super()._identify(socket, shard)

    def threads(self):
        found = defaultdict(list)
        for message in self.messages:
            # A thread has the id of its root, which lives in the parent channel.
            # While Discord allows no new thread, the answer is a reply to the root.
            answered = message.get("message_reference", {}).get("message_id", message["id"])
            root = answered if self.channels[message["channel_id"]]["type"] == 0 else message["channel_id"]
            found[f"Discord {root}"].append((message["author"] is BATON, message["content"]))
        return found


@asynccontextmanager
async def served(standin, *middlewares):
    app = web.Application(client_max_size=64 << 20, middlewares=middlewares)
    app.add_routes(standin.routes())
    async with TestServer(app, host="127.0.0.1") as server:
        standin.url = str(server.make_url(""))
        yield standin
