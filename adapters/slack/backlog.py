"""Slack's history, for catching up."""

import math
from collections import deque
from collections.abc import Sequence

from adapters.slack.api import SlackApi
from adapters.slack.messages import SlackMessages, read_thread, timestamp
from adapters.slack.text import Json
from adapters.slack.translation import SlackTranslator, reactors
from bot.events import Message
from bot.platform import Stretch
from storage.places import Channel, Place


class SlackBacklog:
    """Reads what was written on Slack while Baton was away."""

    def __init__(self, api: SlackApi, translator: SlackTranslator, messages: SlackMessages) -> None:
        self._api = api
        self._translator = translator
        self._messages = messages

    async def channels(self, workspace: str, known: Sequence[Channel]) -> list[str]:
        kinds = "public_channel,private_channel,mpim,im"
        pages = self._api.pages("users.conversations", "channels", background=True, types=kinds, exclude_archived=True)
        return [page["id"] async for page in pages]

    async def wait_for_room(self, place: Place) -> None:
        await self._api.window.wait_for_room("conversations.replies" if place.thread else "conversations.history")

    async def read(self, place: Place, after: float, limit: int) -> Stretch:
        found: deque[Json] = deque(maxlen=limit)
        # With `oldest` alone, a channel's history starts at its old end.
        bounds: Json = {"oldest": timestamp(after), "latest": timestamp(math.inf)}
        if place.thread:  # oldest first, and every page starts with the root again
            for each in await read_thread(self._api, place, **bounds):
                if not found or float(each["ts"]) > float(found[-1]["ts"]):
                    found.append(each)
        else:
            pages = self._api.pages("conversations.history", "messages", channel=place.channel, **bounds)
            async for each in pages:
                found.appendleft(each)
                if len(found) == limit:
                    break
        translated = [await self._messages.translate(place.channel, each) for each in found]
        replied_to = [] if place.thread else [each for each in found if each.get("latest_reply")]
        roots = {Place(place.workspace, place.channel, each["ts"]): each for each in replied_to}
        return Stretch(
            [message for message in translated if message],
            threads={thread: float(root["latest_reply"]) for thread, root in roots.items()},
            cut_at=float(found[0]["ts"]) if len(found) == limit else 0,
            replies={thread: root["reply_count"] for thread, root in roots.items() if "reply_count" in root},
        )

    async def reactors(self, message: Message, emoji: str) -> list[str]:
        found = await self._api.message(message.place.channel, message.id)
        return [user for user in reactors(found or {}, emoji) if user != self._translator.user]
