"""Posts out: sending, finding again, editing, and the threads that they go to."""

import hashlib
import io
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import discord

from adapters.discord.api import ALREADY_HAS_THREAD, THREAD_ARCHIVED, is_refusal
from adapters.discord.directory import DiscordDirectory
from adapters.discord.outgoing import components, rendering
from adapters.discord.outgoing.interaction_replies import InteractionReplies
from adapters.discord.outgoing.server_clock import ServerClock
from adapters.discord.translation import is_written
from bot.platform import Post, Refused
from bot.text.splitting import first_piece
from storage.places import Place

_REMEMBERED = 2000  # posts whose channel and key are kept in memory
_SEARCHED = 500  # messages that `find` reads at most
_DRAFT_DEPTH = 50  # how far back it looks for a draft that is older than the post


class _Sent(NamedTuple):
    channel: int
    key: str


class DiscordPosting:
    """Sends and edits Baton's posts on Discord."""

    def __init__(
        self, client: discord.Client, directory: DiscordDirectory, replies: InteractionReplies, clock: ServerClock
    ) -> None:
        self._clock = clock
        self._client = client
        self._directory = directory
        self._replies = replies
        self._sent: dict[int, _Sent] = {}

    async def send(self, post: Post) -> str:
        if await self._is_ephemeral(post) and await self._replies.whisper(post):
            return ""
        forum = await self._forum_for(post)
        if forum:
            return (await self._open_in_forum(forum, post, again=False)).thread
        return await self._publish(post)

    async def _forum_for(self, post: Post) -> discord.ForumChannel | None:
        """The forum in which this post must open a thread, if any.

        A forum takes no messages of its own, so a post that is in none of its threads becomes one.
        """
        if post.place.thread or post.only_for:
            return None
        channel = await self._directory.channel(int(post.place.channel))
        return channel if isinstance(channel, discord.ForumChannel) else None

    async def upload(self, post: Post, name: str, data: bytes, again: bool) -> None:
        for channel_id, _ in await self._earlier_destinations(post) if again else ():
            if await self._has_file(post, channel_id, len(data)):
                await self._point_to(post, channel_id)
                return
        await self._publish(post, discord.File(io.BytesIO(data), name))

    async def _has_file(self, post: Post, channel_id: int, size: int) -> bool:
        """Whether a message has this file attached.

        Discord rewrites a file's name, so it is known by its size and its comment.
        """
        async for message in self._client.get_partial_messageable(channel_id).history(limit=_SEARCHED):
            if not self._may_be_attempt(message.id, post):
                break
            known = self._sent.get(message.id)
            same = known.key == post.key if known else message.content == rendering.content(post)
            if same and message.author.id == self._directory.baton and [a.size for a in message.attachments] == [size]:
                return True
        return False

    async def _publish(self, post: Post, *files: discord.File) -> str:
        try:
            message = await self._deliver(post, *files)
        except discord.Forbidden as error:
            # The command has had its effect, which its giver should learn. A question ends here.
            response = "" if post.title or files else post.full_text
            note = first_piece(f"Baton may not post here: {error.text}.\n{response}", rendering.fits)
            await self._replies.settle(post.reply_token, rendering.render(note))
            raise
        await self._point_to(post, message.channel.id)
        return str(message.id)

    async def find(self, post: Post) -> str | None:
        with suppress(discord.Forbidden):  # an ephemeral post can still go where Baton cannot read
            forum = await self._forum_for(post)
            if forum:
                thread = await self._find_in_forum(forum, post)
                return str(thread.id) if thread else None
            for channel_id, root in await self._earlier_destinations(post):
                message = await self._search(post, channel_id, root, drafts=not post.only_for)
                if message:
                    await self._point_to(post, channel_id)
                    return str(message.id)
        return None

    async def edit(self, post: Post, message_id: str) -> None:
        place = Place(post.place.workspace, str(await self._dm(post.only_for))) if post.only_for else post.place
        text = rendering.content(post)
        view = components.buttons(post)
        allowed = _allowed(post)
        await self.change(
            place, message_id, lambda message: message.edit(content=text, view=view, allowed_mentions=allowed)
        )

    async def change(
        self, place: Place, message_id: str, act: Callable[[discord.PartialMessage], Awaitable[object]]
    ) -> None:
        """Act on a message in whichever channel of its place holds it."""
        if not message_id.isdecimal():
            raise Refused(f"{message_id} is no Discord message")
        known = self._sent.get(int(message_id))
        *likelier, last = [known.channel] if known else await self._directory.homes(place, int(message_id))
        for channel_id in likelier:
            with suppress(discord.NotFound):
                return await self._change_in(channel_id, int(message_id), act)
        return await self._change_in(last, int(message_id), act)

    async def _change_in(
        self, channel_id: int, message_id: int, act: Callable[[discord.PartialMessage], Awaitable[object]]
    ) -> None:
        message = self._client.get_partial_messageable(channel_id).get_partial_message(message_id)
        try:
            await act(message)
        except discord.HTTPException as error:
            if error.code != THREAD_ARCHIVED:
                raise
            await self._client.http.edit_channel(channel_id, archived=False)  # only sending does this by itself
            await act(message)

    async def open_thread(self, post: Post, again: bool) -> Place:
        channel = await self._directory.channel(int(post.place.channel))
        try:
            if isinstance(channel, discord.ForumChannel):
                return await self._open_in_forum(channel, post, again)
            if isinstance(channel, discord.TextChannel):
                return await self._open_in_channel(channel, post, again)
        except discord.RateLimited:
            if not post.place.thread:  # otherwise it goes on where it is, and nothing waits for minutes
                raise
        except discord.HTTPException as error:
            if not is_refusal(error):
                raise
        if not (again and await self.find(post)):
            await self.send(post)
        return post.place

    async def _open_in_channel(self, channel: discord.TextChannel, post: Post, again: bool) -> Place:
        opener = await self._search(post, channel.id, None, drafts=False) if again else None
        opener = opener or await self._deliver(replace(post, place=replace(post.place, thread="")))
        place = replace(post.place, thread=str(opener.id))
        started = await self._start_thread(place, _thread_name(post))
        await self._opened(post, opener.id if started else channel.id)
        return place

    async def _open_in_forum(self, forum: discord.ForumChannel, post: Post, again: bool) -> Place:
        thread = await self._find_in_forum(forum, post) if again else None
        if not thread:
            thread, opener = await forum.create_thread(
                name=_thread_name(post),
                content=rendering.content(post),
                view=components.buttons(post),
                suppress_embeds=True,
                allowed_mentions=_allowed(post),
                applied_tags=await self._tags(forum, post.place),
            )
            self._remember(opener, post)
        await self._opened(post, thread.id)
        return replace(post.place, thread=str(thread.id))

    async def _find_in_forum(self, forum: discord.ForumChannel, post: Post) -> discord.Thread | None:
        own = forum.id, self._directory.baton, _thread_name(post)
        for thread in await forum.guild.active_threads():
            if (thread.parent_id, thread.owner_id, thread.name) == own and self._may_be_attempt(thread.id, post):
                return thread
        return None

    async def _tags(self, forum: discord.ForumChannel, origin: Place) -> list[discord.ForumTag]:
        """Where the forum requires a tag: those of the post that this one comes from, or else its first."""
        if not forum.flags.require_tag:
            return []
        usable = [tag for tag in forum.available_tags if not tag.moderated] or list(forum.available_tags)
        source: Any = await self._client.http.get_channel(origin.thread) if origin.thread else {}
        return [tag for tag in usable if str(tag.id) in source.get("applied_tags", ())] or usable[:1]

    async def _deliver(self, post: Post, *files: discord.File) -> discord.Message:
        channel_id, root = await self._destination(post)
        channel = self._client.get_partial_messageable(channel_id)
        reference = channel.get_partial_message(root).to_reference(fail_if_not_exists=False) if root else None
        text = rendering.content(post)
        mentions = rendering.mentions(post)
        if not text.startswith(mentions):
            await self._deliver(Post(post.place, "", f"{post.key}#pings", only_for=post.only_for, pings=post.pings))
        message = await channel.send(
            text,
            allowed_mentions=_allowed(post),
            view=components.buttons(post),
            files=files or None,  # type: ignore[arg-type]
            nonce=_nonce(post.key),  # type: ignore[arg-type]  # the overloads leave out None, which is the default
            reference=reference,  # type: ignore[arg-type]
            suppress_embeds=True,
        )
        self._remember(message, post)
        # A repeated nonce brings back the first attempt, which may have been a draft.
        if message.content.endswith(rendering.CURSOR) and not post.draft:
            await self.edit(post, str(message.id))
        return message

    async def _destination(self, post: Post) -> tuple[int, int | None]:
        """The channel for a post, and the message that it replies to there. A title starts the thread."""
        place = post.place
        if post.only_for:
            return await self._dm(post.only_for), None
        if place.thread in ("", place.channel):
            return int(place.channel), None
        if await self._directory.thread(place) or (post.title and await self._start_thread(place, _thread_name(post))):
            return int(place.thread), None
        return int(place.channel), int(place.thread)

    async def _earlier_destinations(self, post: Post) -> list[tuple[int, int | None]]:
        """Where an earlier attempt may be. It went inline if the thread was started only after it."""
        channel_id, root = await self._destination(replace(post, title=""))
        if str(channel_id) == post.place.thread != post.place.channel:
            parent = await self._directory.channel(int(post.place.channel))
            if isinstance(parent, discord.TextChannel):
                return [(channel_id, None), (parent.id, channel_id)]
        return [(channel_id, root)]

    async def _start_thread(self, place: Place, name: str) -> bool:
        try:
            await self._client.http.start_thread_with_message(
                place.channel, place.thread, name=name, auto_archive_duration=1440
            )
        except discord.RateLimited:
            return False  # for minutes, so the answer goes inline
        except discord.HTTPException as error:
            if not is_refusal(error):
                raise
            return error.code == ALREADY_HAS_THREAD
        return True

    async def _search(self, post: Post, channel_id: int, root: int | None, drafts: bool) -> discord.Message | None:
        """Look for an earlier attempt's post.

        Discord stores no key with a message, so a post is known by its text, its time and what it replies to.
        """
        text = rendering.content(post)
        found = None
        draft = None
        depth = 0
        async for message in self._client.get_partial_messageable(channel_id).history(limit=_SEARCHED):
            depth += 1
            recent = self._may_be_attempt(message.id, post)
            is_dated = self._clock.earliest(post.time) > 0 or not post.time
            if root:  # a busy channel soon buries a reply, so that search goes back to its root
                if message.id <= root:
                    break
            elif depth >= _DRAFT_DEPTH and not (recent and is_dated):
                break
            known = self._sent.get(message.id)
            replies_to = message.reference.message_id if message.reference else None
            if message.author.id != self._directory.baton or replies_to != root or not is_written(message):
                continue
            if known and known.key:
                if known.key == post.key:
                    return message
            elif recent and message.content == text:
                # The oldest wins, since identical posts are looked for in the order in which they were sent.
                found = message if is_dated else found or message
            elif drafts and message.content.endswith(rendering.CURSOR):
                draft = draft or message
        found = found or draft
        if found:
            self._remember(found, post)
        return found

    def _may_be_attempt(self, snowflake: int, post: Post) -> bool:
        """Whether something is recent enough to come from this post. An id holds its time, rounded down to the ms."""
        return discord.utils.snowflake_time(snowflake).timestamp() + 0.001 > self._clock.earliest(post.time)

    def _remember(self, message: discord.Message, post: Post) -> None:
        self._sent[message.id] = _Sent(message.channel.id, post.key)
        if len(self._sent) > _REMEMBERED:
            del self._sent[next(iter(self._sent))]

    async def _is_ephemeral(self, post: Post) -> bool:
        if not (post.only_for and post.reply_token):
            return False
        try:
            return not isinstance(await self._directory.channel(int(post.place.channel)), discord.DMChannel)
        except discord.Forbidden:
            return True  # slash commands also arrive from channels that Baton cannot see

    async def _dm(self, user_id: str) -> int:
        return (await self._client.create_dm(discord.Object(user_id))).id

    async def _opened(self, post: Post, channel_id: int) -> None:
        """Announce a new thread, unless the request came from a thread, where the core does so."""
        if post.place.thread:
            await self._replies.dismiss(post.reply_token)
        else:
            await self._point_to(post, channel_id)

    async def _point_to(self, post: Post, channel_id: int) -> None:
        await self._replies.settle(post.reply_token, f"Continued in <#{channel_id}>.", unless_in=channel_id)


def _allowed(post: Post) -> discord.AllowedMentions:
    users = [discord.Object(user) for user in post.pings if user.isdecimal()]
    return discord.AllowedMentions(everyone=False, users=users or False, roles=False, replied_user=False)


def _nonce(key: str) -> str | None:
    return hashlib.sha256(key.encode()).hexdigest()[:25] if key else None


def _thread_name(post: Post) -> str:
    return rendering.shorten(post.title, 100) or rendering.shorten(post.text, 100) or "Baton"
