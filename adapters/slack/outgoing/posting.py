"""Posts out: sending, finding again, editing, and what only one person may see."""

from contextlib import suppress
from dataclasses import replace

from adapters.slack.api import SlackApi, SlackRefused, ignoring
from adapters.slack.messages import read_thread, timestamp
from adapters.slack.outgoing import rendering
from adapters.slack.rate_limits import DraftBudget
from adapters.slack.text import Json
from adapters.slack.translation import SlackTranslator, is_direct
from bot.platform import Post, Refused, Unavailable
from storage.places import Place

_CLOCK_SKEW_SECONDS = 300  # between this machine, which dates a post, and Slack, which dates its message


class SlackPosting:
    """Sends and edits Baton's posts on Slack."""

    def __init__(self, api: SlackApi, translator: SlackTranslator) -> None:
        self._api = api
        self._translator = translator
        self._drafts = DraftBudget()

    async def send(self, post: Post) -> str:
        if post.only_for and not is_direct(post.place.channel):
            await self._whisper(post)
            return ""
        if post.draft and not post.urgent:
            self._drafts.starts.take()
        try:
            return await self._post(post)
        except Refused:
            # `/baton` works where Baton cannot post: in channels that it is not in, and in other people's DMs.
            if not post.draft and await self._respond(post):
                return ""
            if not post.only_for:
                raise
        await self._post_directly(post)
        return ""

    async def find(self, post: Post) -> str | None:
        if not post.key or (post.only_for and not is_direct(post.place.channel)):
            return None
        # A key is unique, so looking further back does no harm, and the clock that dated the post may have been wrong.
        found = await self._own_since(replace(post, time=0) if post.place.thread else post)
        if not post.place.thread and post.key not in map(rendering.read_key, found):
            with ignoring("channel_not_found", "not_in_channel"):
                latest = await self._api.call(
                    "conversations.history", channel=post.place.channel, include_all_metadata=True
                )
                found = list(filter(self._translator.is_own, latest["messages"]))
        return next((each["ts"] for each in found if rendering.read_key(each) == post.key), None)

    async def upload(self, post: Post, name: str, data: bytes, again: bool) -> None:
        place = await self.direct(post.place.workspace, post.only_for) if post.only_for else post.place
        # A file's message carries no metadata, so it is known by its title and size.
        earlier = await self._own_since(replace(post, place=place)) if again else []
        files = (file for each in earlier for file in each.get("files") or [])
        if not any((file.get("title"), file.get("size")) == (name, len(data)) for file in files):
            slot = await self._api.call("files.getUploadURLExternal", filename=name, length=len(data))
            await self._api.files.upload(slot["upload_url"], data)
            await self._api.call(
                "files.completeUploadExternal",
                files=[{"id": slot["file_id"], "title": name}],
                channel_id=place.channel,
                thread_ts=place.thread or None,
                initial_comment=rendering.mentions(post) + rendering.mrkdwn(post.text) or None,
            )

    async def edit(self, post: Post, message_id: str) -> None:
        if post.draft:
            self._drafts.updates.take()
        where = {"channel": post.place.channel, "ts": message_id}
        try:
            await self._api.call_formatted("chat.update", rendering.formats(post), **where, **rendering.metadata(post))
        except SlackRefused as error:
            # An update holds 4,000 characters of bare text. The core now posts the answer anew, so the draft goes.
            if error.is_about_format and not post.draft:
                await self.delete(post.place, message_id)
            raise
        except Unavailable as error:
            if error.retry_after:
                self._drafts.back_off(error.retry_after)
            raise

    async def delete(self, place: Place, message_id: str) -> None:
        with ignoring("message_not_found"):
            await self._api.call("chat.delete", channel=place.channel, ts=message_id)

    async def open_thread(self, post: Post, again: bool) -> Place:
        opener = replace(post, place=replace(post.place, thread=""))
        try:
            root = (await self.find(opener) if again else None) or await self._post(opener)
        except Refused as refusal:
            await self._respond(
                Post(post.place, f"I can't open a thread here: {refusal}.", reply_token=post.reply_token)
            )
            raise
        return replace(post.place, thread=root)

    async def direct(self, workspace: str, user_id: str) -> Place:
        return Place(workspace, (await self._api.call("conversations.open", users=user_id))["channel"]["id"])

    async def _own_since(self, post: Post) -> list[Json]:
        """Baton's messages that an earlier attempt at this post could have left."""
        place = post.place
        since: Json = {"oldest": timestamp(post.time - _CLOCK_SKEW_SECONDS), "include_all_metadata": True}
        found: list[Json] = []
        with ignoring("channel_not_found", "not_in_channel"):  # then `send` has other ways
            if place.thread:
                found = await read_thread(self._api, place, **since)
            else:
                history = self._api.pages("conversations.history", "messages", channel=place.channel, **since)
                found = [each async for each in history]
        return [each for each in found if self._translator.is_own(each)]

    async def _post(self, post: Post) -> str:
        answer = await self._api.call_formatted(
            "chat.postMessage",
            rendering.formats(post),
            channel=post.place.channel,
            thread_ts=post.place.thread or None,
            unfurl_links=False,
            unfurl_media=False,
            **rendering.metadata(post),
        )
        return str(answer["ts"])

    async def _whisper(self, post: Post) -> None:
        place = post.place
        thread = None
        if place.thread:
            # Slack accepts an ephemeral message for a thread that has no replies yet, and never shows it.
            with suppress(Refused):
                root = await self._api.message(place.channel, place.thread)
                thread = place.thread if root and root.get("reply_count") else None
        # A response address cannot be relied on to reach a thread, so there it is the second choice.
        if not thread and await self._respond(post):
            return
        try:
            await self._api.call_formatted(
                "chat.postEphemeral",
                rendering.formats(post),
                channel=place.channel,
                user=post.only_for,
                thread_ts=thread,
            )
        except Refused:
            if not (thread and await self._respond(post)):
                await self._post_directly(post)

    async def _respond(self, post: Post) -> bool:
        if not post.reply_token:
            return False
        body = {"response_type": "ephemeral", "replace_original": False, "unfurl_links": False}
        return await self._api.respond(
            post.reply_token, (body | each for each in rendering.formats(post, for_response=True))
        )

    async def _post_directly(self, post: Post) -> None:
        await self._post(replace(post, place=await self.direct(post.place.workspace, post.only_for)))
