"""`connect`: gives a person the token with which their other programs reach Baton's MCP server."""

import hashlib
import json
import secrets
import socket
from dataclasses import dataclass

from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import HelpGroup, action
from bot.errors import UsageError
from bot.platform import Post, Refused
from bot.runtime.outbox import new_key
from bot.settings import Settings
from storage.connections import ProgramToken

PREFIX = "baton_"  # by which it is masked wherever it comes back
NO_DM = "I give a token only by DM, and can't write to yours."
ONLY_IN_PERSON = "Only the asker can do that, by typing `connect` in their DM with you. Tell them so."


def hash_of(token: str) -> str:
    """A token is random and long, so a quick hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def server_url(settings: Settings) -> str:
    """The address that clients are given."""
    if settings.mcp_url:
        return settings.mcp_url
    host = socket.gethostname() if settings.mcp_host in ("0.0.0.0", "::") else settings.mcp_host
    if ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{settings.mcp_port}/mcp"


@dataclass(frozen=True)
class ConnectCommands:
    """Gives and revokes tokens. Each person has at most one."""

    settings: Settings

    @action("connect", group=HelpGroup.SETTINGS, is_private=True, instead=ONLY_IN_PERSON)
    async def connect(self, call: CommandCall) -> Receipt:
        """Get a token with which a coding agent or another program reads what you can."""
        job = call.job
        person = call.person
        if self.settings.mcp_port is None:
            raise UsageError("My MCP server is off. Whoever runs Baton can set BATON_MCP_PORT.")
        if not person.is_full_member:
            raise UsageError("Only this workspace's full members can connect programs.")
        direct = await job.direct_place(person.workspace, person.id)
        if not direct:
            raise UsageError(NO_DM)
        token = PREFIX + secrets.token_hex(24)
        try:
            # Past the outbox, which would store it. After a crash the command runs again, with a new token.
            await job.platform.send(Post(direct, _instructions(token, server_url(self.settings)), new_key()))
        except Refused:
            raise UsageError(NO_DM) from None
        commit = await call.begin()
        had_one = await commit.tx.connections.of(person.workspace, person.id)
        await commit.tx.connections.put(
            ProgramToken(workspace=person.workspace, person=person.id, token_hash=hash_of(token), time=commit.now)
        )
        lines = ["🔌 The token in our DM works now, and I have kept no copy."]
        if had_one:
            lines.append("Your earlier one has ended.")
        lines.append(f"{call.spelled('connect revoke')} ends it.")
        return Receipt(" ".join(lines))

    @action("connect revoke", group=HelpGroup.SETTINGS, is_private=True, instead=ONLY_IN_PERSON)
    async def revoke(self, call: CommandCall) -> Receipt:
        """End your token."""
        person = call.person
        if not await call.job.db.read.connections.of(person.workspace, person.id):
            raise UsageError("You have no token.")
        commit = await call.begin()
        await commit.tx.connections.revoke(person.workspace, person.id)
        return Receipt("Your token has ended. Programs that hold it can read nothing more.")


def _instructions(token: str, url: str) -> str:
    header = f"Bearer {token}"
    for_cursor = {"mcpServers": {"baton": {"url": url, "headers": {"Authorization": header}}}}
    for_vs_code = {"servers": {"baton": {"type": "http", "url": url, "headers": {"Authorization": header}}}}
    return "\n".join(
        [
            "**Your token, shown once.** A program that holds it reads what I can read for you in this DM, your "
            "private channels too. It can offer posts, which wait here for your button.",
            f"```\n{token}\n```",
            "Claude Code:",
            f'```\nclaude mcp add --transport http baton {url} --header "Authorization: {header}"\n```',
            "Codex, in `~/.codex/config.toml`:",
            f'```\n[mcp_servers.baton]\nurl = "{url}"\nhttp_headers = {{ Authorization = "{header}" }}\n```',
            "Cursor, in `~/.cursor/mcp.json`:",
            f"```\n{json.dumps(for_cursor)}\n```",
            "VS Code, in your own `mcp.json`:",
            f"```\n{json.dumps(for_vs_code)}\n```",
        ]
    )
