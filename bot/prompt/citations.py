"""Messages as sources: how the model is shown one, and how its references to them become links."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from bot.audience import may_use
from bot.model.provider import Request
from bot.platform import Platform
from bot.runtime.directory import Directory
from bot.text.excerpts import excerpt
from bot.text.prompts import marked
from bot.text.strings import INLINE_CODE, plain, shorten
from storage.conversation.messages import CITATION, AuthorKind, StoredMessage
from storage.conversation.steps import Text, ToolResult, blocks_in
from storage.places import IMPORTED, Channel, Place

_CODE = rf"```[\s\S]*?(?:```|\Z)|{INLINE_CODE}"
_URL = r"https://[^\s<>()|\]]{1,300}(?<![.,;:!?])"
_CITED = re.compile(rf"{_CODE}|(?P<cited>(?:{CITATION.pattern}){{1,8}})(?:\({_URL}\))?")
_LINK = re.compile(rf"{_CODE}|\[(?P<words>[^][\n]{{0,200}})\]\((?P<target>{_URL})\)|<?(?P<bare>{_URL})>?")
_UNFINISHED = re.compile(r" ?\[m[0-9m, ]{0,60}\Z")  # at the end of a draft

# Characters.
NAME_LENGTH = 24
QUOTE_LENGTH = 300
QUOTED_FROM = 8_000


@dataclass(frozen=True, slots=True)
class SourcedMessage:
    """A message that may be shown here, with where it is from."""

    message: StoredMessage
    channel: str  # as people write it, or empty for a DM
    link: str

    def quoted(self, tag: str, text: str, zone: tzinfo, **attributes: str) -> str:
        """The message as the model is shown it. `attributes` add to the usual ones, and an empty one takes that out."""
        message = self.message
        usual = {
            "ref": message.ref,
            "author": author_of(message),
            "channel": self.channel,
            "at": moment(message.time, zone),
        }
        return marked(tag, text, **usual | {"link": self.link} | attributes)

    def cited(self, zone: tzinfo) -> str:
        """The message as a citation for people.

        Where there are no links, as in the terminal, it still says who, where and when.
        """
        who = " in ".join(shorten(part, 40) for part in (self.message.author_name, self.channel) if part)
        label = plain(re.sub(r"[][`]", "", f"{who}, {datetime.fromtimestamp(self.message.time, zone):%Y-%m-%d}"))
        return f"[{label}]({self.link})" if self.link else label

    def short_link(self, zone: tzinfo) -> str:
        """The link that follows a sentence. It shows only who wrote the message, since a click gives the rest."""
        if self.link:
            name = shorten(re.sub(r"[][`]", "", self.message.author_name), NAME_LENGTH)
            return f"[{plain(name) or 'source'}]({self.link})"
        day = datetime.fromtimestamp(self.message.time, zone)
        who = " in ".join(shorten(part, NAME_LENGTH) for part in (self.message.author_name, self.channel) if part)
        return plain(re.sub(r"[][`]", "", f"{who}, {day.day} {day:%b}"))

    def in_own_words(self, about: str) -> str:
        """The message as a quotation with its reference. Of a long one, the part that bears on `about`."""
        words = excerpt(without_references(self.message.text[:QUOTED_FROM]), about, QUOTE_LENGTH)
        return f"“{plain(words)}” [{self.message.ref}]"


def author_of(message: StoredMessage) -> str:
    if message.author_kind == AuthorKind.BOT:
        return f"{message.author_name} (a bot)"
    return message.author_name


def moment(time: float, zone: tzinfo) -> str:
    return f"{datetime.fromtimestamp(time, zone):%a %Y-%m-%d %H:%M}"


def name_of(channel: Channel | None) -> str:
    if channel and channel.name and not channel.partner:
        return f"#{channel.name.lstrip('#')}"
    return ""


def link_to(directory: Directory, place: Place, message: str) -> str:
    if not (place.channel and message):
        return ""
    platform = directory.platform(place.workspace)
    if place.channel.startswith(IMPORTED) and platform.name != "terminal":  # which links to where it was exported from
        return ""
    return platform.link(place, message)


async def sourced(directory: Directory, messages: Iterable[StoredMessage], here: Channel) -> dict[int, SourcedMessage]:
    """The messages that still stand and that everyone `here` may still read, with their sources."""
    channels = {here.id: here}
    found = {}
    for message in messages:
        if message.text and not message.withheld and message.workspace == here.workspace:
            if message.channel not in channels:
                channels[message.channel] = await directory.channel(message.workspace, message.channel)
            source = channels[message.channel]
            if may_use(source, here):
                found[message.id] = SourcedMessage(
                    message, name_of(source), link_to(directory, message.place, message.platform_id)
                )
    return found


def cited_in(text: str) -> list[int]:
    return list(dict.fromkeys(number for match in _CITED.finditer(text) for number in _numbers(match)))


def without_references(text: str) -> str:
    text = _CITED.sub(lambda match: "" if match["cited"] else match[0], text)
    # Taking the inner one out of "[m[m2]5]" makes another, which nobody has checked.
    return _CITED.sub(lambda match: match[0].replace("[", "(").replace("]", ")") if match["cited"] else match[0], text)


def with_references(text: str, given: Mapping[int, SourcedMessage]) -> str:
    """The text with a reference for each link to one of these messages, since such a link vouches just as much."""
    if "https://" not in text:
        return text
    by_link = {source.link.partition("?")[0]: source.message.ref for source in given.values() if source.link}

    def referenced(match: re.Match[str]) -> str:
        ref = by_link.get((match["target"] or match["bare"] or "").partition("?")[0])
        return f"{match['words'] or ''} [{ref}]" if ref else match[0]

    return _LINK.sub(referenced, text)


def unlinked(text: str, platform: Platform) -> str:
    """The text with no reference or link to any message, for what is shown before it has been checked."""

    def keep_words(match: re.Match[str]) -> str:
        url = match["target"] or match["bare"]
        return match["words"] or "" if url and platform.locate(url) else match[0]

    return _LINK.sub(keep_words, with_links(text, {}, UTC))


def with_links(text: str, given: Mapping[int, SourcedMessage], zone: tzinfo) -> str:
    """The text with a link for each reference such as `[m12]`. One to a message that was not given is dropped."""

    def linked(match: re.Match[str]) -> str:
        if not match["cited"]:
            return match[0]
        labels = dict.fromkeys(given[number].short_link(zone) for number in _numbers(match) if number in given)
        if labels:
            return f" ({'; '.join(labels)})"
        is_index = match[0].startswith("[") and text[match.start() - 1 : match.start()].isalnum()  # as in rows[m2]
        return match[0] if is_index else ""

    return _UNFINISHED.sub("", _CITED.sub(linked, text)) if "[" in text else text


def without_invented_links(text: str, request: Request, platform: Platform) -> str:
    """Drop the links that the model made up.

    A link to a message stays only if the model could have copied it from its request.
    """

    def keep_if_given(match: re.Match[str]) -> str:
        url = match["target"] or match["bare"]
        if not url or not platform.locate(url):
            return match[0]
        heard = [step for step in request.steps if step.role == "user"]
        shown = [part.text for part in request.system] + [block.text for block in blocks_in(heard, Text)]
        shown += [result.text for result in blocks_in(heard, ToolResult)]
        whole = re.compile(re.escape(url.partition("?")[0]) + r"(?!\w)")
        return match[0] if any(map(whole.search, shown)) else match["words"] or ""

    return _LINK.sub(keep_if_given, text) if "https://" in text else text


def _numbers(match: re.Match[str]) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", match["cited"] or "")]
