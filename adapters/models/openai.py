"""Any server of Chat Completions or of the Responses API as a provider. Its dictionaries stay in `openai*.py`."""

import asyncio
import json
import mimetypes
import re
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Set
from contextlib import aclosing, suppress
from typing import Any

import httpx2
import openai
import structlog

from adapters.models.failures import NO_ANSWER, ProviderLabels, failure, local_http
from adapters.models.openai_calls import CallIds
from adapters.models.openai_chat import Json, chat_options
from adapters.models.openai_chat_reply import ChatReply
from adapters.models.openai_quirks import Quirk, quirks_named
from adapters.models.openai_responses import NOT_BEGUN, ResponsesReply, responses_options
from adapters.models.openai_windows import ask_window, listed_window, names_for
from bot.model.provider import (
    Completion,
    ModelUnavailable,
    PromptTooLong,
    Request,
    RequestRejected,
    SandboxFile,
    ServerWindow,
    Stream,
    ThinkingRejected,
    UnknownModel,
    Usage,
)
from bot.settings import Ability
from bot.text.strings import tokens

log = structlog.get_logger()

UPLOAD_SECONDS = 3_600  # for which the provider keeps a file
_LABELS = ProviderLabels("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL")
_HOSTED: dict[Ability, str] = {"web": "web_search", "code": "code_interpreter"}
_ABOUT_THINKING = re.compile(r"encrypted[ _]content|type 'reasoning'|signature|reasoning[ _]details", re.IGNORECASE)
_TELLING_CODES = ("insufficient_quota", "context_length_exceeded", "model_not_found")


class OpenAIProvider:
    """A server of OpenAI's APIs, through the official SDK. It learns each model's quirks from its refusals."""

    def __init__(
        self, url: str | None, key: str = "", *, is_local: bool = False, labels: ProviderLabels = _LABELS
    ) -> None:
        # With no key of its own, the SDK would send this server the one in OPENAI_API_KEY.
        self._client = openai.AsyncOpenAI(
            base_url=url, api_key=key or "none", max_retries=0, http_client=local_http() if is_local else None
        )
        self.labels = labels
        self._is_openai = self._client.base_url.host.endswith("api.openai.com")
        usual = {Quirk.NEEDS_RESPONSES} if self._is_openai else set()
        # Each by model.
        self._quirks: defaultdict[str, set[Quirk]] = defaultdict(usual.copy)
        self._refused_tools: defaultdict[str, set[Ability]] = defaultdict(set)
        self._starts_in_reasoning: set[str] = set()
        self._call_ids = CallIds()

    async def aclose(self) -> None:
        await self._client.close()

    async def complete(self, model: str, request: Request, stream: Stream) -> Completion:
        quirks = set(self._quirks[model])
        while True:
            body = self._body(model, request, quirks)
            try:
                done = await self._send(model, request, body, stream)
            except _Refusal as refusal:
                error = self._translated(refusal, model)
                if stream.usage or isinstance(error, PromptTooLong | ModelUnavailable):
                    raise error from refusal
                named = quirks_named(refusal.text)
                cure = next((quirk for quirk in named if self._body(model, request, quirks | {quirk}) != body), None)
                if not cure:
                    self._note_refused_tool(model, request, error)
                    raise error from refusal
                quirks.add(cure)
            else:
                self._quirks[model] |= quirks
                return done

    def lacks(self, model: str) -> frozenset[Ability]:
        if Quirk.NEEDS_RESPONSES not in self._quirks[model]:  # Chat Completions has no hosted tools
            return frozenset(_HOSTED)
        return frozenset(self._refused_tools[model])

    async def window(self, model: str) -> ServerWindow | None:
        if self._is_openai:  # it lists none
            return None
        return await ask_window(self._client, model)

    async def offered(self) -> dict[str, int | None]:
        try:
            page = await self._client.models.list()
        except openai.NotFoundError:
            return {}
        except openai.APIStatusError as error:
            raise self._translated(_Refusal(error.body, error.response), "") from error
        except openai.APIError as error:
            raise ModelUnavailable(NO_ANSWER) from error
        return {model.id: listed_window(model.to_dict(warnings=False)) for model in page.data or ()}

    async def check(self, model: str) -> bool:
        offered = await self.offered()
        is_listed = any(name in offered for name in names_for(model))
        if len(offered) > 1 and not is_listed:  # llama.cpp's one model answers to any name
            raise UnknownModel(f"the model's service does not list {model}")
        return is_listed

    async def count(self, model: str, request: Request) -> int | None:
        """These servers are sent no PDFs, and all else can be estimated."""
        return None

    async def download(self, file_id: str, limit: int) -> SandboxFile | None:
        container, _, name = file_id.partition("/")
        files = self._client.with_options(max_retries=2, timeout=60).containers.files
        try:
            about = await files.retrieve(name, container_id=container)
            data = None
            if (about.bytes or 0) <= limit:  # the size is not always given
                data = (await files.content.retrieve(name, container_id=container)).content
        except (openai.APIError, httpx2.HTTPError) as error:
            log.info("a file could not be downloaded", cause=type(error).__name__)
            return None
        media_type = mimetypes.guess_type(about.path)[0] or "application/octet-stream"
        return SandboxFile(about.path, media_type, data if len(data or b"") <= limit else None)

    async def upload(self, name: str, media_type: str, data: bytes) -> str | None:
        files = self._client.with_options(max_retries=2, timeout=60).files
        try:
            uploaded = await files.create(
                file=(name, data, media_type),
                purpose="user_data",
                expires_after={"anchor": "created_at", "seconds": UPLOAD_SECONDS},
            )
        except (openai.APIError, httpx2.HTTPError) as error:
            log.info("a file could not be uploaded", cause=type(error).__name__)
            return None
        return uploaded.id

    def _body(self, model: str, request: Request, quirks: Set[Quirk]) -> Json:
        options = responses_options if Quirk.NEEDS_RESPONSES in quirks else chat_options
        return {"model": model, "stream": True, **options(request, self.labels.name, model, quirks)}

    async def _send(self, model: str, request: Request, body: Json, stream: Stream) -> Completion:
        """Send one body, and read the reply to its end."""
        api: Any
        reply: ChatReply | ResponsesReply
        if "input" in body:
            api = self._client.responses
            reply = ResponsesReply(stream)
        else:
            api = self._client.chat.completions
            reply = ChatReply(stream, starts_in_reasoning=model in self._starts_in_reasoning)
        prompt = request.size or tokens(" ".join(step.text for step in request.steps))
        is_done = False
        try:
            async with (
                api.with_streaming_response.create(**body) as response,
                aclosing(_event_data(response.iter_bytes())) as events,
            ):
                async for data in events:
                    if data == b"[DONE]":
                        is_done = True
                        await _drain(events)
                        break
                    event = json.loads(data)
                    _raise_if_error(event)
                    if event.get("type") not in NOT_BEGUN:
                        stream.usage = stream.usage or Usage(fresh=prompt)
                    reply.add(event)
            done = reply.completion(self.labels.name, model, request.steps, self._call_ids, is_done)
        except openai.APIStatusError as error:
            raise _Refusal(error.body, error.response) from error
        except openai.APIError as error:
            raise ModelUnavailable(NO_ANSWER) from error
        except httpx2.HTTPError as error:
            raise ModelUnavailable("the stream broke off") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelUnavailable(f"the stream was garbled: {type(error).__name__}") from error
        if isinstance(reply, ChatReply) and reply.started_in_reasoning:
            self._starts_in_reasoning.add(model)
        return done

    def _translated(self, refusal: "_Refusal", model: str) -> Exception:
        error = failure(self.labels, model, refusal.status, refusal.text, refusal.headers)
        if type(error) is RequestRejected and _ABOUT_THINKING.search(refusal.text):
            return ThinkingRejected(str(error))
        return error

    def _note_refused_tool(self, model: str, request: Request, error: Exception) -> None:
        ability: Ability = "web" if request.web else "code"
        is_hosted = request.web or request.sandbox is not None
        if is_hosted and isinstance(error, RequestRejected) and _HOSTED[ability] in str(error):
            self._refused_tools[model].add(ability)


class _Refusal(Exception):
    """An error of the server's: a response, or an event in a stream."""

    def __init__(self, body: object, response: httpx2.Response | None = None) -> None:
        if isinstance(body, list) and body:  # Gemini's
            body = body[0]
        if isinstance(body, dict) and body.get("error"):
            body = body["error"]
        fields = body if isinstance(body, dict) else {"message": body}
        metadata = fields.get("metadata")
        upstream = metadata.get("raw") if isinstance(metadata, dict) else ""  # OpenRouter's own words say little
        codes = [code for code in _TELLING_CODES if code in (fields.get("code"), fields.get("type"))]
        parts = fields.get("message") or fields.get("detail") or body, upstream, *codes
        self.text = ": ".join(str(part) for part in parts if part)
        self.headers = response.headers if response else httpx2.Headers()
        self.status = response.status_code if response else _status_in_stream(fields)
        super().__init__(self.status)


def _status_in_stream(error: Json) -> int:
    """The status that an error would have had, if the stream had not begun."""
    code = str(error.get("code") or error.get("type") or "")
    if code.isdecimal() and 400 <= int(code) < 600:
        return int(code)
    if code in _TELLING_CODES or code.startswith("invalid_"):
        return 400
    return 500


def _raise_if_error(event: Json) -> None:
    if event.get("error") or event.get("type") == "error":
        raise _Refusal(event)
    if event.get("type") == "response.failed":
        raise _Refusal(event["response"].get("error") or "the response failed")


async def _drain(events: AsyncIterator[bytes]) -> None:
    """Read a response to its end, or its connection could not be used again."""
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(0.2):
            await anext(events, None)


async def _event_data(chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes, None]:
    """The data of each server-sent event. The SDK's own reader hides `[DONE]`, the mark of a whole stream."""
    rest = b""
    async for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and line[5:].strip():
                yield line[5:].strip()
    if rest.startswith(b"data:"):
        yield rest[5:].strip()
