"""One channel or thread, as DiscordChatExporter writes it in JSON."""

from collections.abc import Iterator
from typing import Any

from adapters.imports.destination import Destination
from adapters.imports.files import BrokenFile, ImportFile
from adapters.imports.json_reader import MISSHAPEN, items, moment, string
from bot.runtime.directory import MENTION
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.places import Channel, Person, Place, Visibility

Json = dict[str, Any]

# The exporter writes a number for the kinds that it has no name for.
_WRITTEN = ("Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "0", "19", "20", "23")
_NO_SERVER = "0"


async def import_discord(file: ImportFile, into: Destination) -> None:
    """Import one channel's export from Discord.

    The file does not tell who could read the channel, so it is private until the live side looks it up.
    """
    try:
        server = string(next(items(file, "guild"))["id"])
        info = next(items(file, "channel"))
        workspace = await into.workspace("" if server == _NO_SERVER else server)
        channel, thread = _home(workspace, info)
    except (StopIteration, *MISSHAPEN) as error:
        raise BrokenFile("it does not name its server and channel") from error
    is_direct = info.get("type") == "DirectTextChat"
    people: dict[str, Person] = {}
    bots: set[str] = set()
    held = into.report.messages_held
    try:
        for number, record in enumerate(items(file, "messages.item"), 1):
            try:
                if string(record.get("type", "Default")) not in _WRITTEN:
                    into.report.skip("message", "a notice, such as someone joining")
                    continue
                root = "" if is_direct else thread or string(record["id"])
                message = _message(Place(workspace, channel.id, root), record)
            except MISSHAPEN:
                into.report.misshapen("message", file.path, f"message {number}")
                continue
            if message.author_kind == AuthorKind.BOT:
                bots.add(message.author)
            elif message.author not in people:
                people[message.author] = Person(workspace, message.author, message.author_name)
            await into.add(message)
    finally:
        if is_direct and len(people) == len(bots) == 1:
            channel = Channel(workspace, channel.id, channel.name, Visibility.DIRECT, next(iter(people)))
        await into.flush()
        await into.add_people(people.values())
        await into.add_channel(channel)
    if into.report.messages_held > held:
        into.report.note(
            f"Messages from Discord are now in the workspace {workspace}. An export does not tell who can read a "
            "channel, so each is private until Baton is in the server and can look."
        )


def _home(workspace: str, info: Json) -> tuple[Channel, str]:
    """The channel that the messages belong to, and their thread if the file is one. Its "category" is its parent."""
    own = string(info["id"])
    kind = string(info.get("type"))
    parent = string(info.get("categoryId"))
    if not own:
        raise ValueError("no id")
    if kind in ("GuildPublicThread", "GuildNewsThread") and parent:
        return Channel(workspace, parent, string(info.get("category"))), own
    return Channel(workspace, own, string(info.get("name"))), own if kind.endswith("Thread") else ""


def _message(place: Place, record: Json) -> StoredMessage:
    author = record["author"]
    message = string(record["id"])
    if not message:
        raise ValueError("no id")
    # People cannot write embeds, so one on a person's message is a link preview.
    parts = [*_readable(record, bool(author.get("isBot"))), *_readable(record.get("forwardedMessage") or {}, True)]
    names = {string(user["id"]): _name(user) for user in record.get("mentions") or []}
    text = MENTION.sub(lambda mention: "@" + names.get(mention[1], mention[1]), "\n".join(filter(None, parts)))
    return StoredMessage(
        *place.parts,
        platform_id=message,
        author=string(author["id"]),
        author_name=_name(author),
        text=string(text).strip(),
        time=moment(record["timestamp"]),
        author_kind=AuthorKind.BOT if author.get("isBot") else AuthorKind.PERSON,
    )


def _readable(record: Json, with_embeds: bool) -> Iterator[str]:
    yield string(record.get("content"))
    for embed in (record.get("embeds") or []) if with_embeds else []:
        yield string((embed.get("author") or {}).get("name"))
        yield from (string(embed.get(key)) for key in ("title", "url", "description"))
        yield from (f"{field['name']}: {field['value']}" for field in embed.get("fields") or [])
        yield string((embed.get("footer") or {}).get("text"))
    yield from (f"[file: {each['fileName']}]" for each in record.get("attachments") or [])
    yield from (f"[sticker: {each['name']}]" for each in record.get("stickers") or [])


def _name(user: Json) -> str:
    return string(user.get("nickname") or user.get("name") or user["id"])
