"""Who people are, and who can read a channel."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from dataclasses import replace

from adapters.slack.api import SlackApi, SlackRefused, next_cursor
from adapters.slack.text import Json, to_markdown
from adapters.slack.translation import SLACK_ITSELF
from bot.platform import Refused, Unavailable
from storage.places import Channel, Person, Visibility

USER_EVENTS = {"team_join", "user_change"}

_FEW = 10  # more unknown people than this are cheaper to list than to look up
_EXTERNAL = ("is_ext_shared", "is_pending_ext_shared", "pending_shared")
_KINDS = "public_channel,private_channel,mpim,im"


class SlackDirectory:
    """Looks up Slack's people, groups and channels, singly or in bulk."""

    def __init__(self, api: SlackApi, workspace: str, *, enterprise: str = "", with_groups: bool = False) -> None:
        self._api = api
        self._workspace = workspace
        self._enterprise = enterprise
        self._with_groups = with_groups
        self.people: dict[str, Person] = {}
        self._groups: dict[str, list[str]] | None = None  # by person: the ids and handles of their user groups
        self._listing = asyncio.Lock()
        self._is_listed = False
        self._cursor: str | None = None
        self._seen: set[str] = set()  # the people whom this listing, or an event during it, has described
        self._partners: dict[str, str] = {}  # by each channel that was judged: the person, if it is a DM

    async def person(self, user_id: str) -> Person:
        known = self.people.get(user_id)
        if known:
            return known
        if self._groups is None:
            await self._list_groups()
        try:
            return self._learn((await self._api.call("users.info", user=user_id))["user"])
        except SlackRefused:
            return Person(self._workspace, user_id, user_id, is_outsider=True)

    async def channel(self, channel_id: str) -> Channel:
        return await self._judge((await self._api.call("conversations.info", channel=channel_id))["channel"])

    async def can_read(self, channel_id: str, user_id: str) -> bool:
        with suppress(Refused):
            user = (await self._api.call("users.info", user=user_id))["user"]
            info = (await self._api.call("conversations.info", channel=channel_id))["channel"]
            if user.get("deleted"):
                return False
            if _is_public(info) and self._as_person(user).is_full_member:
                return True
            return user_id in await self.members_of(channel_id, background=False)
        return False

    async def can_post(self, channel_id: str, user_id: str, in_thread: bool) -> bool:
        """Whether a channel takes posts from someone who can read it."""
        try:
            info = (await self._api.call("conversations.info", channel=channel_id))["channel"]
        except Refused:
            return False
        if info.get("is_archived") or info.get("is_read_only") or (info.get("is_thread_only") and not in_thread):
            return False
        limit = (info.get("properties") or {}).get("threads_restricted_to" if in_thread else "posting_restricted_to")
        if not limit:
            return True
        person = await self.person(user_id)
        kinds = limit.get("type") or []
        if user_id in (limit.get("user") or []) or "ra" in kinds:  # everyone, guests too
            return True
        return ("regular" in kinds and not person.is_outsider) or ("admin" in kinds and person.is_admin)

    async def members_of(self, channel_id: str, background: bool) -> list[str]:
        pages = self._api.pages("conversations.members", "members", channel=channel_id, background=background)
        return [member async for member in pages]

    async def roster(self, known: Collection[str], after_gap: bool) -> AsyncIterator[list[Channel]]:
        """List the channels with their audiences, a batch at a time.

        Members are read only where an outsider may be, so the cost grows with the guests and not the channels.
        """
        if after_gap:
            self.people.clear()
        await self._list_groups()
        await self._list_everyone(again=after_gap or self._is_listed)
        pages = self._api.pages("conversations.list", "channels", types=_KINDS, background=True)
        listed = [page async for page in pages if page.get("is_member") or page.get("is_im") or page["id"] in known]
        unclear = [each for each in listed if not (each.get("is_im") or _is_external(each))]
        doubtful = await self._may_hold_outsiders(unclear)
        doubtful |= {each["id"] for each in listed if each.get("is_im") and each.get("user") not in self.people}
        yield [self._described(each, self._is_with_outsider(each)) for each in listed if each["id"] not in doubtful]
        for each in listed:
            if each["id"] in doubtful:
                with suppress(Refused):
                    yield [await self._judge(each, background=True)]

    async def update(self, user: Json) -> list[str]:
        """Take in a changed user, and return the channels whose audience that may change."""
        before = self.people.get(user["id"])
        person = self._learn(user)
        if _standing(person) == _standing(before or Person(self._workspace, person.id, person.name)):
            return []
        try:
            theirs = await self._channels_of(person.id, background=False)
        except (Refused, Unavailable):
            theirs = {channel for channel, partner in self._partners.items() if not partner}
        return [channel for channel, partner in self._partners.items() if channel in theirs or partner == person.id]

    async def _may_hold_outsiders(self, channels: list[Json]) -> set[str]:
        everywhere = {channel["id"] for channel in channels}
        outsiders = [person.id for person in self.people.values() if _is_foreign(person)]
        # Slack allows twice as many calls for a channel's members as for a person's channels.
        if 2 * len(outsiders) >= len(channels):
            return everywhere
        # Other workspaces' guests are in no list.
        found = {channel["id"] for channel in channels if channel.get("is_org_shared")}
        try:
            for outsider in outsiders:
                found |= await self._channels_of(outsider, background=True)
        except Refused:
            return everywhere
        return found & everywhere

    async def _channels_of(self, user_id: str, background: bool) -> set[str]:
        pages = self._api.pages("users.conversations", "channels", user=user_id, types=_KINDS, background=background)
        return {page["id"] async for page in pages}

    async def _judge(self, info: Json, background: bool = False) -> Channel:
        if _is_external(info):
            return self._described(info, has_outsider=True)
        members = [info.get("user", "")] if info.get("is_im") else await self.members_of(info["id"], background)
        if sum(member not in self.people for member in members) > _FEW:
            await self._list_everyone()
        for member in members:  # people from other workspaces are in no list, and are looked up singly
            if background and member not in self.people:
                await self._api.window.wait_for_room("users.info")
            if _is_foreign(await self.person(member)):
                return self._described(info, has_outsider=True)
        return self._described(info, has_outsider=False)

    def _is_with_outsider(self, info: Json) -> bool:
        return _is_external(info) or bool(info.get("is_im") and _is_foreign(self.people[info["user"]]))

    def _described(self, info: Json, has_outsider: bool) -> Channel:
        partner = info.get("user", "") if info.get("is_im") else ""
        self._partners[info["id"]] = partner
        if has_outsider:
            visibility = Visibility.EXTERNAL
        elif _is_public(info):
            visibility = Visibility.OPEN
        elif partner:
            visibility = Visibility.DIRECT
        else:
            visibility = Visibility.PRIVATE
        topic = (info.get("topic") or {}).get("value") or (info.get("purpose") or {}).get("value") or ""
        return Channel(
            workspace=self._workspace,
            id=info["id"],
            name=info.get("name", ""),
            visibility=visibility,
            partner=partner,
            topic=to_markdown(topic),
            is_public=_is_public(info),
            is_group_dm=bool(info.get("is_mpim")),
            # Nothing can be deleted in an archived channel, and a DM does not say whether Baton is in it.
            is_heard=bool(info.get("is_member", True) or info.get("is_archived")),
        )

    async def _list_groups(self) -> None:
        if not self._with_groups:
            return
        found: defaultdict[str, list[str]] = defaultdict(list)
        for group in (await self._api.call("usergroups.list", include_users=True))["usergroups"]:
            for user in group.get("users", []):
                found[user] += group["id"], group["handle"]
        self._groups = found
        self.people.update({user: replace(person, roles=tuple(found[user])) for user, person in self.people.items()})

    async def _list_everyone(self, again: bool = False) -> None:
        """Read the list of all people.

        The cursor outlives a rate limit, so a large workspace is listed over several attempts.
        """
        async with self._listing:
            if again:
                self._is_listed = False
                self._cursor = None
                self._seen = set()
            while not self._is_listed:
                await self._api.window.wait_for_room("users.list")
                cursor = self._cursor
                self._cursor = None  # so that the next attempt starts again if Slack refuses it as stale
                try:
                    answer = await self._api.call("users.list", limit=999, cursor=cursor)
                except Unavailable:
                    self._cursor = cursor
                    raise
                for user in answer["members"]:
                    if user["id"] not in self._seen or user["id"] not in self.people:  # an event is newer than a page
                        self._learn(user)
                self._cursor = next_cursor(answer)
                self._is_listed = self._cursor is None
            for unlisted in self.people.keys() - self._seen:
                del self.people[unlisted]

    def _learn(self, user: Json) -> Person:
        self._seen.add(user["id"])
        person = self._as_person(user)
        self.people[person.id] = person
        return person

    def _as_person(self, user: Json) -> Person:
        profile = user.get("profile") or {}
        grid = user.get("enterprise_user") or {}
        is_ours = self._workspace in (user.get("team_id", self._workspace), *grid.get("teams", []))
        is_colleague = is_ours or (self._enterprise and grid.get("enterprise_id") == self._enterprise)
        guest = user.get("is_restricted") or user.get("is_ultra_restricted") or user.get("is_stranger")
        reads = not (user.get("deleted") or user.get("is_bot") or user["id"] in SLACK_ITSELF)
        return Person(
            workspace=self._workspace,
            id=user["id"],
            name=profile.get("display_name") or profile.get("real_name") or user.get("name") or user["id"],
            timezone=user.get("tz") or "",
            is_admin=bool(user.get("is_admin") or user.get("is_owner")) and is_ours,
            is_outsider=reads and bool(guest or not is_colleague),
            roles=tuple((self._groups or {}).get(user["id"], ())),
            is_visitor=reads and bool(is_colleague) and not is_ours,
            has_left=bool(user.get("deleted")),
        )


def _is_foreign(person: Person) -> bool:
    """Whether someone reads the channels that they are in, and not the workspace's other public ones."""
    return person.is_outsider or person.is_visitor


def _standing(person: Person) -> tuple[bool, bool]:
    return _is_foreign(person), person.has_left


def _is_public(info: Json) -> bool:
    return bool(info.get("is_channel") and not (info.get("is_private") or info.get("is_mpim")))


def _is_external(info: Json) -> bool:
    """Whether a channel is shared with another organisation.

    `is_shared` is also set between the workspaces of one organisation.
    """
    return any(map(info.get, _EXTERNAL)) or bool(info.get("is_shared") and not info.get("is_org_shared"))
