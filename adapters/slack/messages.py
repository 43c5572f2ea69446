"""Messages fetched from Slack, and what a message leaves for Baton to look up."""

import math
import sys
import time
from contextlib import suppress
from itertools import islice
from typing import Any

from adapters.slack import text
from adapters.slack.api import GONE, SlackApi, ignoring
from adapters.slack.text import Json
from adapters.slack.translation import SLACK_ITSELF, SlackTranslator, read_file
from bot.clock import Clock
from bot.events import File, Message
from bot.platform import Refused, Unavailable
from bot.runtime.look_ups import LookUpCache
from bot.text.times import DAY
from storage.places import Place

_NAME_SECONDS = 600
_MOST_NAMES = 20  # looked up for one text
_TRANSCRIPT_BYTES = 500_000


class SlackMessages:
    """Fetches messages, files and names from Slack."""

    def __init__(self, api: SlackApi, translator: SlackTranslator) -> None:
        self._api = api
        self._translator = translator
        self._is_person: dict[str, bool] = {}
        self._names = LookUpCache(self._look_up_names, _NAME_SECONDS, Clock())

    async def close(self) -> None:
        await self._names.close()

    async def message(self, place: Place, message_id: str) -> Message | None:
        found = await self._api.message(place.channel, message_id)
        return await self.translate(place.channel, found) if found else None

    async def earlier(self, place: Place, limit: int) -> list[Message]:
        if not place.thread:
            return await self.history(place, math.inf, limit)
        messages = await self.history(place, math.inf, sys.maxsize)
        opener = [message for message in messages[:1] if message.id == place.thread]
        return opener + messages[max(len(messages) - limit, len(opener)) :]

    async def history(self, place: Place, before: float, limit: int) -> list[Message]:
        latest = timestamp(before)
        messages: dict[str, Message] = {}
        if place.thread:  # every page starts with the root again, whatever the bounds
            for each in await read_thread(self._api, place, latest=latest):
                message = await self.translate(place.channel, each)
                if message and message.time < before:
                    messages[message.id] = message
            return list(messages.values())[max(len(messages) - limit, 0) :]
        pages = self._api.pages("conversations.history", "messages", limit + 1, channel=place.channel, latest=latest)
        async for each in pages:
            if len(messages) == limit:
                break
            message = await self.translate(place.channel, each)
            if message:
                messages[message.id] = message
        return list(reversed(messages.values()))

    async def download(self, file: File, limit: int) -> bytes:
        url = file.url or read_file((await self._api.call("files.info", file=file.id))["file"]).url
        return await self._api.files.download(url, limit, self._api.client.token or "")

    async def translate(self, channel: str, message: Json) -> Message | None:
        return self._translator.message(channel, await self.completed(message))

    async def completed(self, message: Json) -> Json:
        """The message with `by_person` set if a person posted it through an app, and with each clip's whole transcript.

        For any other message this returns without waiting.
        """
        user = message.get("user")
        if message.get("bot_id") and user and user not in SLACK_ITSELF and not self._translator.is_own(message):
            if user not in self._is_person:
                self._is_person[user] = await self._look_up_person(user)
            message = message | {"by_person": self._is_person[user]}
        files = message.get("files")
        if files:
            message = message | {"files": [await self._with_transcript(file) for file in files]}
        return message

    async def with_names(self, markdown: str) -> str:
        names: dict[str, str] = {}
        ids = {match[0]: match[1] for match in text.NAMELESS.finditer(markdown)}
        for mention, name_id in islice(ids.items(), _MOST_NAMES):
            with suppress(Unavailable):
                names |= await self._names.get(self._translator.workspace, name_id if mention.startswith("<#") else "")
        return text.with_names(markdown, names)

    async def _look_up_person(self, user: str) -> bool:
        with suppress(Refused):
            found = (await self._api.call("users.info", user=user))["user"]
            return not (found.get("is_bot") or found.get("is_workflow_bot"))
        return False

    async def _look_up_names(self, workspace: str, channel: str) -> dict[str, str]:
        """Fetch the name of a public channel or, with none, of every user group."""
        with suppress(Refused):
            if not channel:
                return {each["id"]: each["handle"] for each in (await self._api.call("usergroups.list"))["usergroups"]}
            info = (await self._api.call("conversations.info", channel=channel))["channel"]
            if info.get("is_channel") and not info.get("is_private"):
                return {channel: info["name"]}
        return {}

    async def _with_transcript(self, file: Json) -> Json:
        """A message holds only the start of a transcript, and the address of the rest, as subtitles."""
        if file.get("vtt") and ((file.get("transcription") or {}).get("preview") or {}).get("has_more", True):
            with suppress(Refused, Unavailable):
                data = await self._api.files.download(file["vtt"], _TRANSCRIPT_BYTES, self._api.client.token or "")
                cues = data.decode(errors="replace").replace("\r\n", "\n").split("\n\n")
                spoken = (cue.partition("-->")[2].partition("\n")[2].removeprefix("- ") for cue in cues)
                words = " ".join(" ".join(spoken).split())
                if words:
                    return file | {"transcription": {"preview": {"content": words}}}
        return file


async def read_thread(api: SlackApi, place: Place, **bounds: Any) -> list[Json]:
    with ignoring(*GONE):
        pages = api.pages("conversations.replies", "messages", channel=place.channel, ts=place.thread, **bounds)
        return [page async for page in pages]
    return []


def timestamp(seconds: float) -> str:
    """A time as a bound for Slack's history.

    Infinity becomes a time that is ahead of Slack's clock, however wrong ours is.
    """
    return f"{min(max(seconds, 0), time.time() + 365 * DAY):.6f}"
