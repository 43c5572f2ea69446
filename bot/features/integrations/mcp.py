"""The tools of one MCP server. Import this only if one is configured: the SDK is slow to load."""

import asyncio
import hashlib
import json
import re
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TextIO, cast

import httpx2
import structlog
from mcp import Client, StdioServerParameters, types
from mcp.client import MCPMessage, SendNext
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import ValidationError

from bot.audience import may_use, whole_workspace
from bot.clock import Clock
from bot.commands.registry import Effect
from bot.errors import UsageError
from bot.features.integrations.schemas import AdaptedSchema
from bot.features.integrations.sign_in import oauth_for
from bot.settings import Settings
from bot.text.paging import clean
from bot.tools.consent import as_code, run_with_consent
from bot.tools.tool import Proposal, Tool, ToolContext

log = structlog.get_logger()
START_SECONDS = 5  # Baton waits no longer for a server, whose tools then come when it is ready
CONNECT_SECONDS = 120  # a first start may download the server
RETRY_SECONDS = 120
MAX_EVENT_BYTES = 64 << 20
SSE_IDLE_SECONDS = 3_600  # of silence, after which the next call connects anew
ONLY_SSE = {400, 404, 405}  # in answer to a first POST, MCP's sign of a server with the older transport
MAX_PAGES = 200
MAX_DESCRIPTION = 2_000


@dataclass(frozen=True, slots=True)
class ServerListing:
    """What an MCP server offers."""

    server: str
    instructions: str
    tools: list[Tool]
    odd: dict[str, str]  # by the server's name for a tool, what was done about its schema


@dataclass
class _Session:
    """One connection, which callers share. Once it is retired, it closes when the last of them has left."""

    client: asyncio.Future[Client | None]
    callers: int = 0
    is_retired: bool = False
    may_close: asyncio.Event = field(default_factory=asyncio.Event)

    def close_if_done(self) -> None:
        if self.is_retired and not self.callers:
            self.may_close.set()


class McpConnection:
    """Connects to one server, and calls its tools.

    One task owns each session, because the SDK's cancel scopes must be left by the task that entered them.
    """

    def __init__(self, name: str, settings: Settings, offer: Callable[[ServerListing], None], clock: Clock) -> None:
        self._name = name
        self._config = settings.mcp[name]
        self._offer = offer
        self._clock = clock
        self._auth = oauth_for(settings.home, self._config)
        self._schemas: dict[str, Any] = {}  # of its tools, as it wrote them
        self._session: _Session | None = None
        self._owners: set[asyncio.Task[None]] = set()
        self._offered = False
        self._needs_sign_in = False
        self._tried = 0.0

    async def start(self) -> None:
        ready, _ = await asyncio.wait([self._connect().client], timeout=START_SECONDS)
        if not ready:
            log.warning("an MCP server is slow to start; going on without it for now", server=self._name)

    async def retry(self) -> None:
        """Connect again if the server has never answered. It then has no tools, so no call would bring it back."""
        if not self._offered and self._clock.now() >= self._tried + RETRY_SECONDS:
            self._connect()

    async def try_out(self, stderr: TextIO) -> None:
        """Offer its tools, over a connection that is closed again. Raises whatever went wrong."""
        async with AsyncExitStack() as stack:
            await self._offer_all(await self._open(stack, stderr))

    async def close(self) -> None:
        for owner in self._owners:
            owner.cancel()
        await asyncio.gather(*self._owners, return_exceptions=True)

    def _connect(self) -> _Session:
        if self._session is None:
            self._session = _Session(asyncio.get_running_loop().create_future())
            self._tried = self._clock.now()
            owner = asyncio.create_task(self._own(self._session))
            self._owners.add(owner)
            owner.add_done_callback(self._owners.discard)
        return self._session

    def _retire(self, session: _Session) -> None:
        """Give later callers a new session. Calls that are under way on this one finish."""
        if self._session is session:
            self._session = None
        session.is_retired = True
        session.close_if_done()

    async def _own(self, session: _Session) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS) as limit, AsyncExitStack() as stack:
                # What a server prints may hold people's text or a token, and is no line of a JSON log.
                client = await self._open(stack, cast(TextIO, subprocess.DEVNULL))
                if not self._offered:
                    await self._offer_all(client)
                limit.reschedule(None)
                self._needs_sign_in = False
                session.client.set_result(client)
                await session.may_close.wait()
        except Exception as error:
            # Only the type: the message may hold an address with a key in it.
            cause = type(first_cause(error)).__name__
            self._needs_sign_in = isinstance(first_cause(error), AuthorizationRequiredError)
            log.warning("an MCP server is unavailable; `baton doctor` says why", server=self._name, cause=cause)
        finally:
            self._retire(session)
            if not session.client.done():
                session.client.set_result(None)

    async def _open(self, stack: AsyncExitStack, stderr: TextIO) -> Client:
        config = self._config
        # A result that fails its `outputSchema` still comes from a call that ran, so it is not checked.
        client = partial(Client, validate_tool_results=False, middleware=[self._lenient])
        if not config.url:
            # The SDK adds only a few variables such as PATH and HOME, so Baton's tokens stay here.
            env = {name: value.get_secret_value() for name, value in config.env.items()}
            process = StdioServerParameters(command=config.command, args=list(config.args), env=env)
            return await stack.enter_async_context(client(stdio_client(process, stderr)))
        headers = {name: value.get_secret_value() for name, value in config.headers.items()}
        statuses: list[int] = []

        async def note_first_status(response: httpx2.Response) -> None:
            if not statuses and response.request.method == "POST" and response.status_code != 401:
                statuses.append(response.status_code)

        http = httpx2.AsyncClient(
            headers=headers,
            auth=self._auth,
            timeout=httpx2.Timeout(30, read=None),
            event_hooks={"response": [note_first_status]},
        )
        await stack.enter_async_context(http)
        transport = streamable_http_client(
            config.url, http_client=http, max_sse_event_size=MAX_EVENT_BYTES, keep_open_on_network_error=True
        )
        try:
            return await stack.enter_async_context(client(transport))
        except Exception as refusal:
            if not ONLY_SSE.intersection(statuses):
                raise
            older = sse_client(
                config.url,
                headers=headers,
                timeout=30,
                sse_read_timeout=SSE_IDLE_SECONDS,
                auth=self._auth,
                max_sse_event_size=MAX_EVENT_BYTES,
            )
            try:
                return await stack.enter_async_context(client(older, mode="legacy"))
            except Exception as error:
                if isinstance(first_cause(error), AuthorizationRequiredError):
                    raise
                raise refusal from None

    async def _lenient(self, message: MCPMessage[Any], send: SendNext) -> dict[str, Any]:
        """The SDK refuses a whole list for one odd tool, and a result for a missing field. These are mended first."""
        result = await send(message)
        if message.method == "tools/list" and isinstance(result.get("tools"), list):
            named = [tool for tool in result["tools"] if isinstance(tool, dict) and isinstance(tool.get("name"), str)]
            self._schemas |= {tool["name"]: tool.get("inputSchema") for tool in named}
            return result | {"tools": [_acceptable(tool) for tool in named]}
        data = result.get("structuredContent")
        if message.method == "tools/call" and data is not None:
            wrapped = data if isinstance(data, dict) else {"result": data}
            return result | {"content": result.get("content") or [], "structuredContent": wrapped}
        return result

    async def _offer_all(self, client: Client) -> None:
        listed: dict[str, types.Tool] = {}
        cursor = None
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            listed |= {tool.name: tool for tool in page.tools}
            cursor = page.next_cursor
            if not cursor:
                break
        adapted = await asyncio.to_thread(lambda: {name: AdaptedSchema(self._schemas[name]) for name in listed})
        odd = {
            name: f"adapted: {'; '.join(sorted(schema.changes))}" for name, schema in adapted.items() if schema.changes
        }
        odd |= dict.fromkeys(
            self._schemas.keys() - listed.keys(), "left out: its schema breaks MCP's rules for headers"
        )
        tools = [self._tool(tool, adapted[name]) for name, tool in listed.items()]
        instructions = clean(client.instructions or "").strip()[:MAX_DESCRIPTION]
        self._offer(ServerListing(self._name, instructions, tools, odd))
        self._offered = True

    def _tool(self, listed: types.Tool, adapted: AdaptedSchema) -> Tool:
        async def run(ctx: ToolContext, arguments: dict[str, Any]) -> str:
            if may_use(whole_workspace(ctx.channel.workspace), ctx.channel):
                ctx.turn.sources.channels.add("")  # so that its result leaves the prompt if an outsider joins
            elif not (self._config.outsiders or ctx.is_approved):
                if ctx.depth:
                    raise UsageError(
                        "outsiders can read this place, so each call needs approval. Leave it to your caller."
                    )
                return await run_with_consent(
                    replace(tool, propose=partial(_before_outsiders, tool.name)), ctx, arguments
                )
            return await self._call(listed.name, adapted.for_server(arguments))

        description = clean(listed.description or "").strip()[:MAX_DESCRIPTION] or listed.name
        read_only = bool(listed.annotations and listed.annotations.read_only_hint)
        name = api_name(self._name, listed.name)
        tool = Tool(
            name,
            description,
            adapted.schema,
            run,
            seconds=self._config.seconds,
            switch=self._name,
            read_only=read_only,
        )
        return tool

    @asynccontextmanager
    async def _live(self) -> AsyncIterator[Client]:
        """Join a session that is known to work. A caller that is cancelled only leaves it."""
        for _ in range(2):
            session = self._connect()
            session.callers += 1
            try:
                client = await asyncio.shield(session.client)
                if not client:
                    break
                if await self._answers(client):
                    yield client
                    return
                self._retire(session)
            finally:
                session.callers -= 1
                session.close_if_done()
        unreachable = f"the {self._name} server cannot be reached, so nothing was sent to it."
        raise UsageError(self._signed_out if self._needs_sign_in else unreachable)

    async def _answers(self, client: Client) -> bool:
        """Whether the server is there. A call cannot safely be sent twice, so a harmless request finds that out."""
        try:
            async with asyncio.timeout(self._config.seconds / 2):
                await client.list_tools(cache_mode="refresh")
        except Exception:
            return False
        return True

    @property
    def _signed_out(self) -> str:
        return f"Baton is not signed in to {self._name}. Its operator must run `baton mcp login {self._name}`."

    async def _call(self, name: str, arguments: dict[str, Any]) -> str:
        try:
            async with self._live() as client:
                result = await client.call_tool(name, arguments)
        except ConnectionClosedError:
            raise UsageError(f"the connection to the {self._name} server broke before it answered.") from None
        except AuthorizationRequiredError:
            raise UsageError(self._signed_out) from None
        except MCPError as error:
            raise UsageError(error.error.message) from None
        except ValidationError:
            return "The call ran, but its result cannot be read. Do not repeat it if it changes anything."
        text = await asyncio.to_thread(_result_text, result)
        if result.is_error:
            raise UsageError(text or "it failed and gave no reason.")
        return text


async def _before_outsiders(name: str, ctx: ToolContext, arguments: dict[str, Any]) -> Proposal:
    return Proposal(
        effect=Effect.NEEDS_APPROVAL,
        question=f"may I run `{name}` with this? People from outside the workspace will read what I say of its result.",
        shown=as_code(json.dumps(arguments, ensure_ascii=False, indent=2)),
        arguments=arguments,
    )


def first_cause(error: BaseException) -> BaseException:
    """The SDK's task groups wrap it."""
    if isinstance(error, BaseExceptionGroup):
        return first_cause(error.exceptions[0])
    return error


def api_name(server: str, tool: str) -> str:
    """A name that the API accepts. It depends on no other tool, so a stored approval always means the same one."""
    name = f"{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= 64 and name.index("__") == len(server):
        return name
    return f"{safe[:55]}_{hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:8]}"


def _acceptable(tool: dict[str, Any]) -> dict[str, Any]:
    """Reduce a listed tool to what the SDK needs. It looks for headers to send among the arguments."""
    properties = _table(_table(tool, "inputSchema"), "properties")
    hints = _table(tool, "annotations")
    return {
        "name": tool["name"],
        "description": str(tool.get("description") or tool.get("title") or ""),
        "inputSchema": {"type": "object", "properties": {k: v for k, v in properties.items() if isinstance(v, dict)}},
        "annotations": {"readOnlyHint": hints.get("readOnlyHint") is True},
    }


def _table(holder: dict[str, Any], key: str) -> dict[str, Any]:
    value = holder.get(key)
    return value if isinstance(value, dict) else {}


def _result_text(result: types.CallToolResult) -> str:
    """A tool's result as text.

    Its structured data is added, unless its text is the same data, as the specification advises.
    """
    texts = [_text(block) for block in result.content]
    data = result.structured_content
    same = [data, *data.values()] if isinstance(data, dict) and len(data) == 1 else [data]  # a bare value is wrapped
    parsed = [_parsed(text) for text in texts]
    if data is not None and not any(each in same for each in (*texts, texts, *parsed, parsed)):
        texts.append(json.dumps(data, ensure_ascii=False))
    return "\n".join(filter(None, texts))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"({block.type} content, which cannot be shown)"
