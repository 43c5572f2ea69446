"""Anthropic's Messages API as a provider. Its dictionaries do not leave the `anthropic*.py` files."""

import re
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any

import anthropic
import httpx2
import structlog
from pydantic import BaseModel

from adapters.models.anthropic_blocks import from_anthropic, to_anthropic
from adapters.models.anthropic_clients import Client
from adapters.models.failures import NO_ANSWER, ProviderLabels, failure
from bot.model.provider import (
    Completion,
    KeyRefused,
    ModelUnavailable,
    NeedsWorkspace,
    OutOfCredit,
    Request,
    RequestRejected,
    SandboxFile,
    StopReason,
    Stream,
    ThinkingRejected,
    UnknownModel,
    Usage,
)
from bot.settings import Ability
from bot.text.strings import shorten

log = structlog.get_logger()

_FAULTY = ("invalid_request_error", "validationException")  # in a stream, where every other error passes
_ABOUT_THINKING = re.compile("thinking|signature", re.IGNORECASE)
_ABOUT_WORKSPACE = re.compile("workspace[-_ ]id|wrkspc_", re.IGNORECASE)
_ABOUT_HOSTED: dict[Ability, re.Pattern[str]] = {
    "web": re.compile(r"web[ _](?:search|fetch)", re.IGNORECASE),
    "code": re.compile(r"code[ _]execution", re.IGNORECASE),
}
_NOT_OFFERED = re.compile(r"not (?:supported|available|enabled|allowed)|unsupported|does not (?:support|match)")
_UP_TO_4_6 = re.compile(r"claude-(?:3|[a-z]+-4(?!-[7-9](?!\d)))")
_NO_SUCH_ROUTE = (404, 405, 501)
UPLOAD_SECONDS = 3_600  # for which the provider keeps a file
_LABELS = ProviderLabels("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
_STOPS = {
    "tool_use": StopReason.WANTS_TOOLS,
    "pause_turn": StopReason.PAUSED,
    "max_tokens": StopReason.OUT_OF_ROOM,
    "model_context_window_exceeded": StopReason.OUT_OF_ROOM,
    "refusal": StopReason.REFUSED,
    "schema_enforcement_failed": StopReason.INVALID,
}


class AnthropicProvider:
    """Claude, through the official SDK."""

    def __init__(self, client: Client, labels: ProviderLabels = _LABELS) -> None:
        self._client = client.with_options(max_retries=0)
        self.labels = labels
        self._is_cloud = type(client) is not anthropic.AsyncAnthropic  # Bedrock, Vertex or Foundry
        self._lacks: dict[str, frozenset[Ability]] = {}  # by model

    async def aclose(self) -> None:
        await self._client.close()

    async def complete(self, model: str, request: Request, stream: Stream) -> Completion:
        is_vertex = isinstance(self._client, anthropic.AsyncAnthropicVertex)
        options = _options(request, marks_last_block=self._is_cloud, can_fetch=not is_vertex)
        if isinstance(self._client, anthropic.AsyncAnthropicBedrock) and _UP_TO_4_6.search(model):
            options["extra_body"] = {"anthropic_version": "bedrock-2023-05-31"}  # they lack the SDK's version
        with self._noting_limits(model, request), self._translating(model):
            async with AsyncExitStack() as stack:
                with self._signing_in():
                    events = await stack.enter_async_context(self._client.messages.stream(model=model, **options))
                try:
                    message = await _follow(events, stream)
                except ValueError as error:  # the SDK's, for a call whose arguments are no JSON
                    raise ModelUnavailable("the stream was garbled") from error
        blocks = [
            block.model_dump(mode="json", exclude_none=True, exclude={"parsed_output"}) for block in message.content
        ]
        return Completion(
            content=from_anthropic(blocks, request.steps),
            stop=_STOPS.get(message.stop_reason or "", StopReason.FINISHED),
            sandbox=message.container.id if message.container else "",
        )

    def lacks(self, model: str) -> frozenset[Ability]:
        return self._lacks.get(model, frozenset())

    async def count(self, model: str, request: Request) -> int | None:
        parts: dict[str, Any] = {name: _options(request)[name] for name in ("system", "messages")}
        try:
            return (await self._client.messages.count_tokens(model=model, **parts)).input_tokens
        except anthropic.APIError as error:
            log.info("tokens could not be counted", cause=type(error).__name__)
            return None

    async def download(self, file_id: str, limit: int) -> SandboxFile | None:
        if not isinstance(self._client, anthropic.AsyncAnthropic):
            return None
        files = self._client.with_options(max_retries=2, timeout=60).files
        try:
            about = await files.retrieve_metadata(file_id)
            data = await (await files.download(file_id)).read() if about.size_bytes <= limit else None
        except (anthropic.APIError, httpx2.HTTPError) as error:
            log.info("a file could not be downloaded", cause=type(error).__name__)
            return None
        return SandboxFile(about.filename, about.mime_type, data)

    async def upload(self, name: str, media_type: str, data: bytes) -> str | None:
        if not isinstance(self._client, anthropic.AsyncAnthropic):
            return None
        files = self._client.with_options(max_retries=2, timeout=60).files
        try:
            return (await files.upload(file=(name, data, media_type), expires_in_seconds=UPLOAD_SECONDS)).id
        except (anthropic.APIError, httpx2.HTTPError) as error:
            log.info("a file could not be uploaded", cause=type(error).__name__)
            return None

    async def offered(self) -> dict[str, int | None]:
        if self._is_cloud or not isinstance(self._client, anthropic.AsyncAnthropic):
            return {}
        with self._translating(""), suppress(anthropic.NotFoundError):
            return {info.id: info.max_input_tokens for info in (await self._client.models.list()).data}
        return {}

    async def check(self, model: str) -> bool:
        with self._translating(model), self._signing_in():
            if not self._is_cloud and isinstance(self._client, anthropic.AsyncAnthropic):
                try:
                    return bool(await self._client.models.retrieve(model))
                except anthropic.APIStatusError as error:
                    if error.status_code not in _NO_SUCH_ROUTE:
                        raise
            try:
                await self._client.messages.count_tokens(model=model, messages=[{"role": "user", "content": "Hello"}])
            except anthropic.APIStatusError as error:
                if self._is_cloud and error.status_code in (400, *_NO_SUCH_ROUTE):  # they count for some models only
                    return False
                if error.status_code in (400, 404) and model in (error.api_message or ""):
                    raise UnknownModel(f"the model's service does not know {model}") from error
                if error.status_code not in _NO_SUCH_ROUTE:
                    raise
                return False
        return True

    @contextmanager
    def _noting_limits(self, model: str, request: Request) -> Iterator[None]:
        """Some gateways, and Foundry's deployments that are hosted on Azure, refuse the hosted tools."""
        try:
            yield
        except RequestRejected as rejection:
            ability: Ability = "web" if request.web else "code"
            is_hosted = request.web or request.sandbox is not None
            if is_hosted and _ABOUT_HOSTED[ability].search(str(rejection)) and _NOT_OFFERED.search(str(rejection)):
                self._lacks[model] = self.lacks(model) | {ability}
            raise

    @contextmanager
    def _translating(self, model: str) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            raise _translated(error, self.labels, model) from error
        except anthropic.APIError as error:
            raise ModelUnavailable(NO_ANSWER) from error

    @contextmanager
    def _signing_in(self) -> Iterator[None]:
        """The libraries of AWS and Google each raise errors of their own when they find no credentials."""
        try:
            yield
        except Exception as error:
            if not self._is_cloud or isinstance(error, anthropic.APIError):
                raise
            log.error("the provider's credentials could not be loaded", cause=type(error).__name__)
            raise KeyRefused(f"{self.labels.key} could not be loaded ({type(error).__name__})") from error


@lru_cache(maxsize=64)
def _schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    return anthropic.transform_schema(shape)


async def _follow(events: anthropic.AsyncMessageStream[None], stream: Stream) -> anthropic.types.Message:
    """Read a reply to its end, and keep `stream` up to date meanwhile."""
    is_whole = False
    async for event in events:
        if event.type == "text":
            stream.add(event.text)
        elif event.type == "content_block_start":
            stream.on_event(event.content_block.type != "text")
        elif event.type in ("thinking", "input_json"):
            stream.on_event(True)
        elif event.type in ("message_start", "message_delta"):
            stream.usage = _usage(events.current_message_snapshot.usage)
        elif event.type == "message_stop":
            is_whole = True
    if not is_whole or not events.current_message_snapshot.stop_reason:
        raise ModelUnavailable("the stream was cut")  # the SDK reports no error for this
    return events.current_message_snapshot


def _usage(used: anthropic.types.Usage) -> Usage:
    return Usage(
        fresh=used.input_tokens or 0,
        cache_writes=used.cache_creation_input_tokens or 0,
        cache_reads=used.cache_read_input_tokens or 0,
        output=used.output_tokens,
        hour_writes=getattr(used.cache_creation, "ephemeral_1h_input_tokens", 0),
        searches=getattr(used.server_tool_use, "web_search_requests", 0) or 0,
    )


def _options(request: Request, marks_last_block: bool = False, can_fetch: bool = True) -> dict[str, Any]:
    # One lifetime for all, since no shorter-lived breakpoint may come before a longer-lived one.
    lifetime = {"ttl": "1h"} if request.cache_seconds > 300 else {}
    cached = {"cache_control": {"type": "ephemeral", **lifetime}} if request.cache_seconds else {}
    tools: list[dict[str, Any]] = [
        {"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools
    ]
    web = request.web
    if web:
        fetching = {"max_uses": web.fetches, "max_content_tokens": web.page_tokens, "citations": {"enabled": True}}
        tools.append({"type": "web_search_20250305", "name": "web_search", "max_uses": web.searches})
        if can_fetch:
            tools.append({"type": "web_fetch_20250910", "name": "web_fetch", **fetching})
    if request.sandbox is not None:
        tools.append({"type": "code_execution_20250825", "name": "code_execution"})
    schema = request.shape and {"type": "json_schema", "schema": _schema_of(request.shape)}
    output: dict[str, object] = {"format": schema} if schema else {}
    if request.is_simple:
        output["effort"] = "low"
    optional: dict[str, object] = {
        "tools": tools,
        "container": request.sandbox,
        "stop_sequences": request.stop_at,
        "output_config": output,
    }
    messages = to_anthropic(request.steps)
    if request.uploads:
        messages[0]["content"] += [{"type": "container_upload", "file_id": upload} for upload in request.uploads]
    if marks_last_block and messages:  # Bedrock's older models take no `cache_control` beside the messages
        blocks = messages[-1]["content"]
        blocks[-1] = {**blocks[-1], **({} if "thinking" in blocks[-1]["type"] else cached)}
    return {
        "system": [
            {"type": "text", "text": part.text, **(cached if part.is_stable else {})} for part in request.system
        ],
        "messages": messages,
        "max_tokens": request.max_tokens,
        **({} if marks_last_block else cached),
        **{name: value for name, value in optional.items() if value},
    }


def _translated(error: anthropic.APIStatusError, labels: ProviderLabels, model: str) -> Exception:
    status = error.status_code
    text = error.api_message or error.message
    if status == 200:  # in the middle of a stream
        if error.type not in _FAULTY:
            return ModelUnavailable(f"the stream broke off: {shorten(text, 200)}")
        status = 400
    if status == 429 and "spend" in (error.error_code or ""):
        return OutOfCredit("the Anthropic account has reached its spending limit")
    if status in (400, 403, 404) and _ABOUT_WORKSPACE.search(text):
        setting = "ANTHROPIC_WORKSPACE_ID" if labels.name == "anthropic" else f"workspace_id in {labels.url}"
        return NeedsWorkspace(f"the key needs the id of its workspace in {setting} (Console, Settings, Workspaces)")
    if status == 400 and _ABOUT_THINKING.search(text):
        return ThinkingRejected(f"the model's service said “{text}”")
    return failure(labels, model, status, text, error.response.headers)
