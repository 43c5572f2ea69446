"""Discord's REST API and gateway on loopback, for what simcord gets wrong or leaves out.

One server with one channel and one person. It keeps Discord's rules on nonces, threads and archiving.
"""

import json
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from aiohttp import web
from aiohttp.test_utils import TestServer

TOKEN = "MTAw.standin.token"
GUILD, CHANNEL = "200", "300"
BATON = {"id": "100", "username": "Baton", "discriminator": "0", "avatar": None, "bot": True}
ALICE = {"id": "101", "username": "alice", "discriminator": "0", "avatar": None}
EVERYONE = {"id": GUILD, "name": "@everyone", "permissions": str(1 << 10 | 1 << 11 | 1 << 16), "position": 0}
GENERAL = {"id": CHANNEL, "guild_id": GUILD, "type": 0, "name": "general", "position": 0, "permission_overwrites": []}
SERVER = {"id": GUILD, "name": "Acme", "owner_id": "1", "roles": [EVERYONE]}
APPLICATION = {
    **dict.fromkeys(("name", "description", "verify_key"), "Baton"),
    "id": BATON["id"],
    "icon": None,
    "bot_public": False,
    "bot_require_code_grant": False,
    "owner": ALICE,
}


def answer(body, status=200, **headers):
    # discord.py parses a body only if its content type has no charset.
    return web.Response(body=json.dumps(body).encode(), status=status, content_type="application/json", headers=headers)


def error(status, code, message):
    return answer({"code": code, "message": message}, status)


def member(user):
    return {"user": user, "roles": [], "joined_at": None, "flags": 0}


class DiscordStandin:
    def __init__(self):
        self.messages = []
        self.channels = {CHANNEL: GENERAL}
        self.nonces = {}
        self.commands = []
        self.typing = []
        self.faults = []  # responses that the next posts get instead
        self.close_code = None  # how the gateway answers IDENTIFY
        self.gateway_failures = 0
        self.socket = None
        self._sequence = self._last_id = 0
        self.app = web.Application(middlewares=[self._authorise])
        self.app.router.add_get("/gateway/", self._gateway)
        for method, path, handler in (
            ("GET", "/users/@me", self._fixed(BATON)),
            ("GET", "/oauth2/applications/@me", self._fixed(APPLICATION)),
            ("GET", f"/guilds/{GUILD}", self._fixed(SERVER)),
            ("GET", f"/guilds/{GUILD}/members/{ALICE['id']}", self._fixed(member(ALICE))),
            ("PUT", "/applications/{application}/commands", self._sync),
            ("GET", "/channels/{channel}", self._channel),
            ("PATCH", "/channels/{channel}", self._unarchive),
            ("POST", "/channels/{channel}/typing", self._type),
            ("GET", "/channels/{channel}/messages", self._history),
            ("POST", "/channels/{channel}/messages", self._post),
            ("GET", "/channels/{channel}/messages/{message}", self._message),
            ("PATCH", "/channels/{channel}/messages/{message}", self._message),
            ("POST", "/channels/{channel}/messages/{message}/threads", self._start_thread),
        ):
            self.app.router.add_route(method, "/api/v10" + path, handler)

    @property
    def settings(self):
        return {
            "discord_token": TOKEN,
            "discord_api_url": f"http://{self.address}/api/v10",
            "discord_gateway_url": f"ws://{self.address}/gateway/",
        }

    def posts(self):
        return [message for message in self.messages if message["author"] is BATON]

    async def say(self, text, channel=CHANNEL):
        message = self._store(channel, ALICE, text)
        mentions = [BATON] if f"<@{BATON['id']}>" in text else []
        await self._dispatch("MESSAGE_CREATE", message | {"guild_id": GUILD, "mentions": mentions})
        return message["id"]

    def _store(self, channel, author, text):
        self._last_id = max(self._last_id + 1, int(time.time() * 1000 - 1420070400000) << 22)
        message = {"id": str(self._last_id), "channel_id": channel, "author": author, "content": text, "type": 0}
        self.messages.append(message)
        return message

    async def _dispatch(self, event, data):
        if self.socket:
            self._sequence += 1
            await self.socket.send_json({"op": 0, "t": event, "s": self._sequence, "d": data})

    async def _gateway(self, request):
        if self.gateway_failures:
            self.gateway_failures -= 1
            return web.Response(status=503)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        async for frame in socket:
            operation = frame.json()["op"]
            if operation == 1:
                await socket.send_json({"op": 11})
            elif operation == 2 and self.close_code:
                await socket.close(code=self.close_code)
            elif operation == 2:
                self.socket = socket
                session = {"session_id": "1", "resume_gateway_url": self.settings["discord_gateway_url"]}
                await self._dispatch(
                    "READY", {"user": BATON, "guilds": [{"id": GUILD, "unavailable": True}], **session}
                )
                whole = {"channels": [GENERAL], "members": [member(BATON)], "unavailable": False}
                await self._dispatch("GUILD_CREATE", SERVER | whole)
        self.socket = None
        return socket

    @web.middleware
    async def _authorise(self, request, handler):
        if request.path.startswith("/api/") and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return error(401, 0, "401: Unauthorized")
        if request.match_info.get("channel", CHANNEL) not in self.channels:
            return error(404, 10003, "Unknown Channel")
        return await handler(request)

    def _fixed(self, body):
        async def handler(request):
            return answer(body)

        return handler

    def _in(self, request):
        return [m for m in self.messages if m["channel_id"] == request.match_info["channel"]]

    def _metadata(self, request):
        return self.channels[request.match_info["channel"]].get("thread_metadata", {})

    async def _sync(self, request):
        self.commands = await request.json()
        return answer([])

    async def _channel(self, request):
        return answer(self.channels[request.match_info["channel"]])

    async def _unarchive(self, request):
        self._metadata(request).update(await request.json())
        return await self._channel(request)

    async def _type(self, request):
        self.typing.append(request.match_info["channel"])
        return web.Response(status=204)

    async def _history(self, request):
        before = int(request.query.get("before", 1 << 64))
        return answer([m for m in reversed(self._in(request)) if int(m["id"]) < before][: int(request.query["limit"])])

    async def _post(self, request):
        if self.faults:
            return self.faults.pop(0)
        body = await request.json()
        if len(body["nonce"]) > 25 or not 0 < len(body["content"]) <= 2000:
            return error(400, 50035, "Invalid Form Body")
        if not (body.get("enforce_nonce") and body["nonce"] in self.nonces):
            self._metadata(request).update(archived=False)
            self.nonces[body["nonce"]] = self._store(request.match_info["channel"], BATON, body["content"].strip())
            self.nonces[body["nonce"]].update({k: body[k] for k in ("flags", "message_reference") if k in body})
        return answer(self.nonces[body["nonce"]])

    async def _message(self, request):
        message = next((m for m in self._in(request) if m["id"] == request.match_info["message"]), None)
        if message is None:
            return error(404, 10008, "Unknown Message")
        if request.method == "PATCH":
            if self._metadata(request).get("archived"):
                return error(400, 50083, "Thread is archived")
            message["content"] = (await request.json())["content"].strip()
        return answer(message)

    async def _start_thread(self, request):
        root, name = request.match_info["message"], (await request.json())["name"]
        if not 0 < len(name) <= 100:
            return error(400, 50035, "Invalid Form Body")
        if root in self.channels:
            return error(400, 160004, "A thread has already been created for this message")
        metadata = {
            "archived": False,
            "auto_archive_duration": 1440,
            "archive_timestamp": datetime.now(UTC).isoformat(),
        }
        self.channels[root] = {
            "id": root,
            "guild_id": GUILD,
            "parent_id": CHANNEL,
            "owner_id": BATON["id"],
            "type": 11,
            "name": name,
            "message_count": 0,
            "member_count": 1,
            "thread_metadata": metadata,
        }
        await self._dispatch("THREAD_CREATE", self.channels[root])
        return answer(self.channels[root])


@asynccontextmanager
async def discord_standin():
    standin = DiscordStandin()
    async with TestServer(standin.app, host="127.0.0.1") as server:
        standin.address = f"127.0.0.1:{server.port}"
        yield standin
