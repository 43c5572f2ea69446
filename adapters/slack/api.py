"""Calls to Slack's Web API, with every failure turned into `Unavailable` or `Refused`."""

import warnings
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import structlog
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from adapters.slack.rate_limits import CallWindow
from adapters.slack.text import Json
from adapters.transfer import FileHosts, proxy_for
from bot.clock import Clock
from bot.platform import Refused, Unavailable

log = structlog.get_logger()

TIMEOUT_SECONDS = 10
GONE = ("message_not_found", "thread_not_found")

_PAGE = 999
_TAKE_JSON = ("agents.", "assistant.", "chat.", "views.", "files.completeUploadExternal")  # readers do not
_ABOUT_FORMAT = ("block", "markdown", "attachments", "invalid_arguments", "too_long", "no_text")  # parts of codes
_FILE_HOSTS = ("files.slack.com", "files-origin.slack.com", "slack-files.com", "files.slack-gov.com")
_PASSING = {"fatal_error", "internal_error", "request_timeout", "service_unavailable", "team_added_to_org"}
_LIMITED = {"ratelimited", "rate_limited"}
_BAD_TOKEN = {
    "account_inactive": "the Slack app was removed from the workspace",
    "invalid_auth": "Slack does not accept the token",
    "token_expired": "the token has expired",
    "token_revoked": "the token was revoked",
}
_REASONS = {
    "channel_not_found": "Baton cannot see this channel; add it with /invite @Baton",
    "cannot_reply_to_message": "Slack allows no thread on this kind of message",
    "file_deleted": "the file was deleted",
    "file_not_found": "the file is gone, or Baton may not read it",
    "is_archived": "the channel is archived",
    "message_not_found": "the message is gone",
    "msg_too_long": "the message is too long for Slack",
    "not_in_channel": "Baton is not in this channel; add it with /invite @Baton",
    "restricted_action": "the workspace's settings do not let Baton post here",
    "restricted_action_read_only_channel": "the channel is read-only",
    "restricted_action_thread_locked": "the thread is locked",
}


class TokenRejected(Unavailable):
    """It says nothing about a channel or a post: once the operator has set a new token, what is waiting goes on."""


class SlackRefused(Refused):
    """Slack turned a call down, and would do so again."""

    def __init__(self, method: str, answer: Json) -> None:
        self.code: str = answer["error"]
        self.is_about_format = any(part in self.code for part in _ABOUT_FORMAT)
        if self.code == "missing_scope":
            super().__init__(f"the token lacks the scope {answer.get('needed', f'for {method}')}")
        else:
            super().__init__(_REASONS.get(self.code, f"Slack refused {method}: {self.code}"))


class SlackApi:
    """Calls Slack's Web API within its rate limits."""

    def __init__(self, token: str, url: str, clock: Clock) -> None:
        self._url = URL(url)
        proxy = proxy_for(self._url)
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS))
        # By default the SDK sends a request again after a broken connection, which can post twice.
        self.client = AsyncWebClient(token, base_url=url, session=self._session, retry_handlers=[])
        self.client.proxy = proxy
        # Its successor is only for apps that are declared as agents.
        warnings.filterwarnings("ignore", r"assistant\.threads\.setStatus is deprecated")
        self.files = FileHosts(_FILE_HOSTS, self._url)
        self.refused_formats = 0
        self.window = CallWindow(clock)

    async def close(self) -> None:
        await self._session.close()

    async def call(self, method: str, **arguments: Any) -> Json:
        answer = (await self.request(method, **arguments)).data
        assert isinstance(answer, dict)
        return answer

    async def request(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        given = {name: value for name, value in arguments.items() if value is not None}
        self.window.count(method)
        try:
            if method.startswith(_TAKE_JSON):
                return await self.client.api_call(method, json=given)
            return await self.client.api_call(method, params=given)
        except SlackApiError as error:
            raise _failure(method, error.response) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"Slack did not answer {method}: {str(error) or 'timed out'}") from None

    async def pages(
        self, method: str, field: str, size: int = _PAGE, /, *, background: bool = False, **arguments: Any
    ) -> AsyncIterator[Any]:
        cursor = None
        while True:
            if background:
                await self.window.wait_for_room(method)
            answer = await self.call(method, limit=min(size, _PAGE), cursor=cursor, **arguments)
            for each in answer.get(field) or []:
                yield each
            cursor = next_cursor(answer)
            if not cursor:
                return

    async def call_formatted(self, method: str, formats: Iterable[Json], **arguments: Any) -> Json:
        """Call with the first of a post's formats that Slack takes."""
        for body in formats:
            try:
                return await self.call(method, **arguments, **body)
            except SlackRefused as error:
                if not error.is_about_format:
                    raise
                log.warning("slack refused a format", method=method, code=error.code)
                self.refused_formats += 1
                refusal = error
        raise refusal

    async def message(self, channel: str, ts: str) -> Json | None:
        """Fetch one message. `conversations.history` leaves replies out, and this finds both kinds."""
        with ignoring(*GONE):
            answer = await self.call(
                "conversations.replies", channel=channel, ts=ts, oldest=ts, latest=ts, inclusive=True, limit=2
            )
            return next((each for each in answer["messages"] if each["ts"] == ts), None)
        return None

    async def respond(self, response_url: str, formats: Iterable[Json]) -> bool:
        """Whether a command's response address took one of these. One lasts for 30 minutes and five uses."""
        try:
            url = URL(response_url)
            at_slack = url.scheme == "https" and url.host in ("hooks.slack.com", "hooks.slack-gov.com")
            if not (at_slack or url.origin() == self._url.origin()):
                return False
            for body in formats:
                async with self._session.post(url, json=body, allow_redirects=False, proxy=self.client.proxy) as sent:
                    answer = "".join((await sent.text()).split())
                if sent.status == 200 and '"ok":false' not in answer:
                    return True
                if "expired_url" in answer or "used_url" in answer:
                    break  # any other failure may be about the format, for which it gives no reliable code
        except (ValueError, aiohttp.ClientError, TimeoutError):
            pass
        return False


@contextmanager
def ignoring(*codes: str) -> Iterator[None]:
    try:
        yield
    except SlackRefused as error:
        if error.code not in codes:
            raise


def next_cursor(answer: Json) -> str | None:
    return (answer.get("response_metadata") or {}).get("next_cursor") or None


def _failure(method: str, response: AsyncSlackResponse | aiohttp.ClientResponse) -> Exception:
    if isinstance(response, aiohttp.ClientResponse):  # the SDK hands this over when a body is broken JSON
        return Unavailable(f"Slack's answer to {method} was unreadable")
    answer = response.data if isinstance(response.data, dict) else {}
    code = answer.get("error")
    if response.status_code == 429 or code in _LIMITED:
        wait = response.headers.get("Retry-After", "")
        return Unavailable(f"Slack is limiting {method}", retry_after=float(wait) if wait.isdecimal() else 5.0)
    if response.status_code >= 500 or code is None or code in _PASSING:
        return Unavailable(f"Slack failed on {method}: {code or f'HTTP {response.status_code}'}")
    if code in _BAD_TOKEN:
        return TokenRejected(_BAD_TOKEN[code])
    return SlackRefused(method, answer)
