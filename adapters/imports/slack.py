"""A Slack export: lists of people and conversations, and a folder of day files for each. Or slackdump's dumps."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from adapters.imports.destination import Destination
from adapters.imports.files import BrokenFile, ImportFile
from adapters.imports.json_reader import MISSHAPEN, items, moment, string
from adapters.slack.text import Json
from adapters.slack.translation import SlackTranslator
from bot.runtime.directory import MENTION
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.places import Channel, Person, Visibility

CONVERSATIONS = ("channels.json", "groups.json", "mpims.json", "dms.json")
USERS = ("users.json", "org_users.json")
DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_SHARED = ("is_ext_shared", "is_pending_ext_shared", "pending_shared", "is_shared")
_GUEST = ("is_restricted", "is_ultra_restricted", "is_stranger")
_OLD_SPOKEN = ("file_comment", "file_mention", "reply_broadcast", "slackbot_response")  # Slack sends them no more


@dataclass
class SlackExport:
    """The files of one Slack export."""

    folder: str
    lists: dict[str, ImportFile]  # by file name
    days: dict[str, list[ImportFile]] = field(default_factory=dict)  # by the name of the conversation's folder
    dumps: list[ImportFile] = field(default_factory=list)  # slackdump's: a whole channel or thread in each


class SlackImport:
    """Imports one Slack export."""

    def __init__(self, export: SlackExport, into: Destination) -> None:
        self._export = export
        self._into = into
        self._report = into.report
        self._team = ""
        self._workspace = ""
        self._people: dict[str, Person] = {}
        self._names: dict[str, str] = {}
        self._bots = {"USLACKBOT"}
        self._dumps = set(export.dumps)

    async def run(self) -> None:
        self._team = self._find_team()
        self._workspace = await self._into.workspace(self._team)
        held = self._report.messages_held
        for name in USERS:
            self._each(name, self._learn_user)
        await self._into.add_people(self._people.values())
        self._names |= {person.id: person.name for person in await self._into.db.read.people.of(self._workspace)}
        days = dict(self._export.days)
        listed = {} if self._export.dumps else self._channels()
        for file in self._export.dumps:
            with self._into.reading(file):
                await self._dump(file)
        for folder, channel in listed.items():
            await self._conversation(channel, days.pop(folder, []) or days.pop(channel.id, []))
        for folder, files in days.items():
            self._report.skip("file", "in a folder that the export does not list", len(files))
            self._report.broken(files[0].folder, f"no list such as channels.json gives the id of {folder}")
        await self._into.flush()
        if self._report.messages_held > held:
            self._report.note(
                f"Messages from the Slack export {self._export.folder} are now in the workspace {self._workspace}."
            )

    def _find_team(self) -> str:
        """The id of the workspace that the export is from.

        An export lists people from other organisations too, so the commonest team is its own.
        """
        lists = [self._export.lists[name] for name in USERS if name in self._export.lists]
        days = [*(file for files in self._export.days.values() for file in files[-3:]), *self._export.dumps][:100]
        for files, key, limit in ((lists, "team_id", None), (days, "team", 200)):
            teams: Counter[str] = Counter()
            for file in files:
                with suppress(BrokenFile):  # it is reported when it is read in earnest
                    found = (each.get(key) for each in islice(self._records(file), limit) if isinstance(each, dict))
                    teams.update(team for team in found if isinstance(team, str) and re.fullmatch(r"T\w+", team))
            if teams:
                return teams.most_common(1)[0][0]
        return ""

    def _each(self, name: str, take: Callable[[Json], None]) -> None:
        file = self._export.lists.get(name)
        if file:
            with self._into.reading(file):
                for number, record in enumerate(items(file), 1):
                    try:
                        take(record)
                    except MISSHAPEN:
                        self._report.misshapen("record", file.path, f"record {number}")

    def _learn_user(self, user: Json) -> None:
        """Note one person of the export. Nobody becomes an admin by a file: that is for the live side to say."""
        user_id = string(user["id"])
        if user.get("is_bot"):
            self._bots.add(user_id)
        teams = [user.get("team_id") or self._team, *((user.get("enterprise_user") or {}).get("teams") or [])]
        foreign = bool(self._team) and self._team not in teams
        outsider = (foreign or any(map(user.get, _GUEST))) and not (user.get("deleted") or user_id in self._bots)
        name = _name(user.get("profile") or {}) or _name(user) or user_id
        self._people[user_id] = Person(self._workspace, user_id, name, string(user.get("tz")), is_outsider=outsider)

    def _channels(self) -> dict[str, Channel]:
        """The export's channels, by folder. If two lists name one folder, the later and more private one holds."""
        channels: dict[str, Channel] = {}
        for name in CONVERSATIONS:

            def take(info: Json, listed_in: str = name) -> None:
                channel = self._channel(info, listed_in)
                channels[unicodedata.normalize("NFC", channel.name or channel.id)] = channel

            self._each(name, take)
        return channels

    def _channel(self, info: Json, listed_in: str) -> Channel:
        channel_id = string(info["id"])
        if not channel_id:
            raise ValueError("no id")
        members = [string(member) for member in info.get("members") or []]
        humans = [member for member in members if member not in self._bots]
        partner = humans[0] if listed_in == "dms.json" and (len(members), len(humans)) == (2, 1) else ""
        if any(map(info.get, _SHARED)) or any(map(self._is_outsider, humans)):
            visibility = Visibility.EXTERNAL
        elif partner:
            visibility = Visibility.DIRECT
        elif listed_in == "channels.json" and not any(map(info.get, ("is_private", "is_group", "is_mpim", "is_im"))):
            visibility = Visibility.OPEN
        else:
            visibility = Visibility.PRIVATE
        is_group_dm = listed_in == "mpims.json"
        return Channel(
            self._workspace, channel_id, string(info.get("name")), visibility, partner, is_group_dm=is_group_dm
        )

    def _is_outsider(self, user: str) -> bool:
        if user in self._people:
            return self._people[user].is_outsider
        return bool(self._people)

    async def _conversation(self, channel: Channel, days: list[ImportFile]) -> None:
        """Import one channel's messages.

        An open channel is stored last, since its messages may show it to be shared. Until then it is unknown.
        """
        if channel.visibility is not Visibility.OPEN:
            await self._into.add_channel(channel)
        for file in days:
            with self._into.reading(file):
                for record, message in self._messages(channel.id, file):
                    if channel.visibility is Visibility.OPEN and self._shows_sharing(record, message):
                        channel = replace(channel, visibility=Visibility.EXTERNAL)
                        await self._into.add_channel(channel)
                    await self._into.add(message)
        if channel.visibility is Visibility.OPEN:
            await self._into.add_channel(channel)

    async def _dump(self, file: ImportFile) -> None:
        """Import a file that slackdump wrote.

        A dump does not tell who could read the channel, so it is private until the live side looks it up.
        """
        try:
            number = string(next(items(file, "channel_id")))
            name = string(next(items(file, "name"), ""))
        except (StopIteration, *MISSHAPEN) as error:
            raise BrokenFile("it does not name its channel") from error
        channel = Channel(self._workspace, number, name)
        await self._into.add_channel(channel, is_guess=True)
        for _, message in self._messages(channel.id, file):
            await self._into.add(message)

    def _records(self, file: ImportFile) -> Iterator[Json]:
        if file not in self._dumps:
            yield from items(file)
            return
        for record in items(file, "messages.item"):
            yield record
            replies = record.get("slackdump_thread_replies") if isinstance(record, dict) else None
            if isinstance(replies, list):
                yield from replies

    def _shows_sharing(self, record: Json, message: StoredMessage) -> bool:
        if message.author_kind == AuthorKind.BOT:
            return False
        person = self._people.get(message.author)
        if person:
            return person.is_outsider
        return bool(self._team) and (record.get("user_team") or record.get("team") or self._team) != self._team

    def _messages(self, channel: str, file: ImportFile) -> Iterator[tuple[Json, StoredMessage]]:
        wire = SlackTranslator(self._workspace, "", "")
        for number, record in enumerate(self._records(file), 1):
            try:
                message = self._message(wire, channel, record)
            except MISSHAPEN:
                self._report.misshapen("message", file.path, f"message {number}")
                continue
            if message:
                yield record, message
            elif record["subtype"] in ("tombstone", "message_deleted"):
                self._report.skip("message", "deleted")
            else:
                self._report.skip("message", "a notice, such as someone joining")

    def _message(self, wire: SlackTranslator, channel: str, record: Json) -> StoredMessage | None:
        if record.get("subtype") in _OLD_SPOKEN:
            record = {"user": (record.get("comment") or {}).get("user"), **record, "subtype": None}
        message = wire.message(channel, record)
        if not message:
            return None
        author = string(message.author)
        name = string(message.author_name) or self._names.get(author) or _name(record.get("user_profile") or {})
        text = MENTION.sub(lambda mention: "@" + self._names.get(mention[1], mention[1]), message.text)
        is_bot = message.from_bot or author in self._bots
        return StoredMessage(
            workspace=self._workspace,
            channel=channel,
            thread=string(message.place.thread),
            platform_id=string(message.id),
            author=author,
            author_name=name or ("integration" if is_bot else author),
            text=string(text).strip(),
            time=moment(message.id),
            author_kind=AuthorKind.BOT if is_bot else AuthorKind.PERSON,
        )


def _name(profile: Json) -> str:
    return string(profile.get("display_name") or profile.get("real_name") or profile.get("name"))
