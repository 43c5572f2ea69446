"""Baton's MCP server, through the SDK's client."""

import os
import re
import sys
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

import aiohttp
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from adapters.mcp.http import MAX_REQUEST_BYTES, serving_mcp
from adapters.terminal.platform import CHANNEL, WORKSPACE
from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider
from bot.errors import SetupError
from bot.features.connections.gateway import CALLS_A_MINUTE
from bot.model.provider import Model, Models
from bot.settings import Settings
from storage.conversation.messages import StoredMessage
from storage.database import open_database
from storage.places import Channel, Person, Visibility

TOOLS = {"search_history", "read_messages", "list_items", "read_memory", "read_handoff", "post"}


class Served:
    def __init__(self, team, port):
        self.team = team
        self.port = port
        self.url = f"http://127.0.0.1:{port}/mcp"

    async def token(self, name):
        await self.team.command("connect", by=name, channel="dm")
        return re.search(r"baton_\w+", self.team.posts("shown once")[-1].text)[0]

    @asynccontextmanager
    async def client(self, token):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
            Client(streamable_http_client(self.url, http_client=http)) as client,
        ):
            yield client

    async def status(self, token, body=b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'):
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        async with aiohttp.ClientSession() as http, http.post(self.url, data=body, headers=headers) as reply:
            return reply.status


@asynccontextmanager
async def serve(team):
    await team.restart(mcp_port=0)
    async with serving_mcp(Settings(mcp_port=0), team.baton.programs) as port:
        yield Served(team, port)


async def result(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def test_a_program_reads_what_its_owner_can_and_offers_posts(team):
    async with serve(team) as served:
        await team.say("the heron contract runs to Tarnwick", channel="ops")
        await team.command("remember The kiln fires on Tuesdays")
        private = await team.ask("the heron contract is worth 731,900", channel="leads")
        number = int(re.search(r"@handoff:(\d+)", (await team.command("handoff", private)).text)[1])
        for name, is_lead in {"alice": True, "bob": False}.items():
            async with served.client(await served.token(name)) as client:
                assert {tool.name for tool in (await client.list_tools()).tools} == TOOLS
                hits = await result(client, "search_history", query="heron contract")
                assert "Tarnwick" in hits and ("731,900" in hits) == is_lead
                assert ("731,900" in await result(client, "read_messages", channel="leads")) == is_lead
                assert ("731,900" in await result(client, "read_handoff", number=number)) == is_lead
                assert "Tuesdays" in await result(client, "read_memory", about="kiln")
        async with served.client(await served.token("alice")) as client:
            assert "Not posted yet" in await result(client, "post", channel="ops", text="The fix is merged.")
        await team.settled()
        [shown] = team.posts("The fix is merged.")
        await team.press(shown, "Post")
        assert team.posts("The fix is merged.")[-1].place.channel == team.world.channel("ops")
        audited = await team.db.read.audit.commands(team.world.workspace, 0, 1e12)
        assert [event.action for event in audited].count("mcp search_history") == 2


async def test_a_token_is_stored_nowhere_and_ends(slack):
    async with serve(slack) as served:
        first = await served.token("alice")
        second = await served.token("alice")
        await slack.ask(f"is {second} right?", channel="dm")
        assert [await served.status(token) for token in (first, second, "")] == [401, 200, 401]
        assert await served.status(second, b" " * (MAX_REQUEST_BYTES + 1)) == 413
        stored = b"".join(path.read_bytes() for path in slack.home.rglob("*") if path.is_file())
        assert first.encode() not in stored and second.encode() not in stored and second not in slack.model.prompt
        await slack.command("connect revoke", channel="dm")
        assert await served.status(second) == 401


@pytest.mark.parametrize("change", ["is_restricted", "deleted"])
async def test_a_token_ends_for_good_when_its_owner_is_no_longer_a_member(slack, change):
    async with serve(slack) as served:
        token = await served.token("bob")
        standin = slack.world.slack
        for is_out in True, False:
            standin.users["UBOB"][change] = is_out
            await slack.world.deliver([standin.wrap({"type": "user_change", "user": standin.user("UBOB")})])
            await slack.settled()
        assert await served.status(token) == 401


async def test_calls_are_limited_and_a_taken_port_is_explained(slack):
    assert "BATON_MCP_PORT" in (await slack.command("connect", channel="dm")).text
    async with serve(slack) as served, served.client(await served.token("alice")) as client:
        assert (await client.call_tool("search_history", {"query": "x" * 1_001})).is_error
        results = [await result(client, "read_memory") for _ in range(CALLS_A_MINUTE + 1)]
        assert ["calls a minute" in text for text in results[-2:]] == [False, True]
        slack.clock.passed += 61
        assert "calls a minute" not in await result(client, "read_memory")
        with pytest.raises(SetupError, match="BATON_MCP_PORT"):
            async with serving_mcp(Settings(mcp_port=served.port), slack.baton.programs):
                pass


async def test_a_channel_that_is_kept_local_is_not_read(tmp_path):
    provider = ScriptedProvider()
    local = Model(provider, "tiny", provider_name="box", is_local=True)
    models = replace(provider.models, choices={local.full_name: Models(local, local)})
    alice = Person("memory", "alice", "alice", is_admin=True)
    async with open_chat(Settings(home=tmp_path, semantic=False), models) as chat:
        chat.platform.people["alice"] = alice
        await chat.say("the heron contract is worth 731,900", channel="legal")
        search = partial(chat.baton.programs.run_tool, alice, "search_history", {"query": "heron"})
        assert "731,900" in await search()
        await chat.ask("!model box/tiny", channel="legal")
        assert "731,900" not in await search()


async def test_stdio_serves_the_terminals_workspace(tmp_path):
    async with open_database(Settings(home=tmp_path).database) as db, db.write() as tx:
        for workspace, text in {WORKSPACE: "The kiln fires on Tuesdays", "T1": "The kiln cost 9,700"}.items():
            await tx.channels.put(Channel(workspace, CHANNEL, CHANNEL, Visibility.OPEN))
            await tx.messages.add(StoredMessage(workspace, CHANNEL, "1", "1", "ana", "ana", text, 1.0))
    server = StdioServerParameters(
        command=sys.executable,
        args=["-c", "from adapters.cli.main import main; main()", "mcp", "serve"],
        env={"BATON_HOME": str(tmp_path), "BATON_SEMANTIC": "false", "PYTHONPATH": os.getcwd()},
        cwd=tmp_path,
    )
    async with Client(server) as client:
        hits = await result(client, "search_history", query="kiln")
        assert "Tuesdays" in hits and "9,700" not in hits
        assert "Not posted yet" in await result(client, "post", channel="chat", text="Done.")
