"""Anthropic's Messages API as a provider. Its dictionaries do not leave the `anthropic*.py` files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, cast

import anthropic
import httpx2
import structlog
from pydantic_core import to_json

from adapters.models.anthropic_blocks import from_anthropic, to_anthropic
from adapters.models.anthropic_clients import Client, hosted_http
from adapters.models.anthropic_stream import StreamedMessage
from adapters.models.failures import NO_ANSWER, ProviderLabels, failure, local_http
from bot.model.endpoint import Endpoint
from bot.model.provider import (
    Completion,
    KeyRefused,
    Model,
    Models,
    ModelUnavailable,
    NeedsWorkspace,
    OutOfCredit,
    Request,
    SandboxFile,
    StopReason,
    Stream,
    ThinkingRejected,
    UnknownModel,
)

log = structlog.get_logger()

_FAULTY = ("invalid_request_error", "validationException")  # in a stream, where every other error passes
_ABOUT_THINKING = re.compile("thinking|signature", re.IGNORECASE)
_ABOUT_WORKSPACE = re.compile("workspace[-_ ]id|wrkspc_", re.IGNORECASE)
_NO_SUCH_ROUTE = (404, 405, 501)
UPLOAD_SECONDS = 3_600  # for which the provider keeps a file
_LABELS = ProviderLabels("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
_Events = anthropic.AsyncStream[object]
_STOPS = {
    "tool_use": StopReason.WANTS_TOOLS,
    "pause_turn": StopReason.PAUSED,
    "max_tokens": StopReason.OUT_OF_ROOM,
    "model_context_window_exceeded": StopReason.OUT_OF_ROOM,
    "refusal": StopReason.REFUSED,
    "schema_enforcement_failed": StopReason.INVALID,
}


def endpoint_models(endpoint: Endpoint) -> Models:
    http = hosted_http() if endpoint.capable else local_http()
    client = anthropic.AsyncAnthropic(api_key=endpoint.api_key, base_url=endpoint.base_url, http_client=http)
    provider = AnthropicProvider(client)
    main = Model(provider, endpoint.model, endpoint.window, endpoint.capable, is_local=not endpoint.capable)
    return Models(main, replace(main, name=endpoint.helper_model))


class AnthropicProvider:
    """Claude, through the official SDK."""

    def __init__(self, client: Client, labels: ProviderLabels = _LABELS) -> None:
        self._client, self.labels = client.with_options(max_retries=0), labels
        self._is_cloud = type(client) is not anthropic.AsyncAnthropic  # Bedrock, Vertex or Foundry

    async def aclose(self) -> None:
        await self._client.close()

    async def complete(self, model: str, request: Request, stream: Stream) -> Completion:
        message = StreamedMessage(stream)
        body = {"model": model, "stream": True, **_options(request, marks_last_block=self._is_cloud)}
        with self._translating(model):
            async with await self._open(body) as events:
                async for event in events:
                    message.add(cast(dict[str, Any], event))
        if not message.is_whole:
            raise ModelUnavailable("the stream was cut")  # the SDK reports no error for this
        stop = _STOPS.get(message.stop_reason, StopReason.FINISHED)
        return Completion(from_anthropic(message.blocks(), request.steps), stop, message.container)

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
            return {each.id: each.max_input_tokens for each in (await self._client.models.list()).data}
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

    async def _open(self, body: dict[str, Any]) -> _Events:
        """The SDK copies a whole body before it encodes it. Only a cloud's client needs that, to rewrite it."""
        parsed, encoded = (body, None) if self._is_cloud else (None, to_json(body))
        with self._signing_in():
            return await self._client.post(
                "/v1/messages", body=parsed, content=encoded, cast_to=object, stream=True, stream_cls=_Events
            )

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


def _options(request: Request, marks_last_block: bool = False) -> dict[str, Any]:
    # One lifetime for all, since no shorter-lived breakpoint may come before a longer-lived one.
    lifetime = {"ttl": "1h"} if request.cache_seconds > 300 else {}
    cached = {"cache_control": {"type": "ephemeral", **lifetime}} if request.cache_seconds else {}
    tools: list[dict[str, Any]] = [
        {"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools
    ]
    if web := request.web:
        fetching = {"max_uses": web.fetches, "max_content_tokens": web.page_tokens, "citations": {"enabled": True}}
        tools.append({"type": "web_search_20250305", "name": "web_search", "max_uses": web.searches})
        tools.append({"type": "web_fetch_20250910", "name": "web_fetch", **fetching})
    if request.sandbox is not None:
        tools.append({"type": "code_execution_20250825", "name": "code_execution"})
    schema = request.shape and {"type": "json_schema", "schema": anthropic.transform_schema(request.shape)}
    optional: dict[str, object] = {
        "tools": tools,
        "container": request.sandbox,
        "stop_sequences": request.stop_at,
        "output_config": schema and {"format": schema},
    }
    messages = to_anthropic(request.steps)
    if request.uploads:
        messages[0]["content"] += [{"type": "container_upload", "file_id": each} for each in request.uploads]
    if marks_last_block and messages:  # Bedrock and Vertex take no `cache_control` beside the messages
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
    status, said = error.status_code, error.api_message or error.message
    if status == 200:  # in the middle of a stream
        if error.type not in _FAULTY:
            return ModelUnavailable("the stream broke off")
        status = 400
    if status == 429 and "spend" in (error.error_code or ""):
        return OutOfCredit("the Anthropic account has reached its spending limit")
    if status in (400, 403, 404) and _ABOUT_WORKSPACE.search(said):
        setting = "ANTHROPIC_WORKSPACE_ID" if labels.name == "anthropic" else f"workspace_id in {labels.url}"
        return NeedsWorkspace(f"the key needs the id of its workspace in {setting} (Console, Settings, Workspaces)")
    if status == 400 and _ABOUT_THINKING.search(said):
        return ThinkingRejected(f"the model's service said “{said}”")
    return failure(labels, model, status, said, error.response.headers)
