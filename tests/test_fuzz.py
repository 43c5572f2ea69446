"""Seeded fuzzing of Markdown and command lines. FUZZ_SEED and FUZZ_SCALE make another or a longer campaign."""

import os
import random
import re
from contextlib import suppress
from zoneinfo import ZoneInfo

from adapters.discord.outgoing import rendering
from adapters.slack.contents import message_text
from adapters.slack.outgoing import rendering as slack_rendering
from bot.errors import UsageError
from bot.platform import Item, Post
from bot.runtime.pagination import paginate
from bot.text.splitting import first_piece, split
from bot.text.strings import plain, sentences, shorten
from bot.text.time_phrases import read_when
from storage.files.listfile import ListFile, ListItem, normalise
from storage.places import Place

SEED, SCALE = os.environ.get("FUZZ_SEED", "1"), int(os.environ.get("FUZZ_SCALE", "1"))
MARKDOWN = [
    *"\n\n\n\r\t  \\`*_~|#>-[]()<>&:!@é日😀\0\u200d\u0301\u2028\x85\xa0\x0c\ufeff",
    *["\n\n", "\r\n", "    ", "- ", "1. ", "> ", "#### ", "```", "\n```\n", "\n```py\n", "~~~", "**", "---", "===\n"],
    *["\n| a | b |\n|---|---|\n", "| c | d |\n", "|-|\n", "<!--", "-->", "<!-- 7 -->", " (bob, 2026-12-25)", "[a](b)"],
    *["<@U1>", "<!here>", "@everyone", "<#C1|x>", "<https://a.example|b>", "<!date^1^{date}|c>", "&lt;", "&amp;"],
    *["https://a.example/b_c", "word ", "word ", "End. ", "🇵🇹", "👩‍👩‍👧"],
]
ARGUMENTS = [
    *["0", "1", "2", "-1", "#1", "#0", "1.5", "1e9", "²", "٣", "2147483648", "9" * 15, "9" * 19, "9" * 30, "nan"],
    *[
        "",
        "'",
        '"',
        "%",
        "*",
        "\\",
        "(",
        "[",
        "{0}",
        "%s",
        ":",
        "\n",
        "```",
        "\0",
        "😀",
        "İ",
        "\u202e",
        "../..",
        "x" * 300,
    ],
    *["<@U404>", "<@0>", "<#C404>", "@handoff:" + "9" * 20, "@handoff:1", "AND", "NEAR(", "in:", "from:", "port"],
    *["in:#nowhere", "from:me", "after:0001-01-01", "before:9999-12-31", "after:2026-13-45", "in 5 minutes:", "all"],
]
TIMES = [
    *[
        "in",
        "every",
        "daily",
        "hourly",
        "cron",
        "at",
        "on",
        "and",
        "next",
        "today",
        "tomorrow",
        "day",
        "weekday",
        "mon",
    ],
    *["0", "9", "13", "24", "999999", "9:00", "23:59", "9am", "noon", "hours", "w", "m", ",", "*"],
    *["0001-01-01", "9999-12-31", "2027-02-30", "2027-03-14", "2027-03-14t2:30"],
]
FIELDS = ["*", "*", "*", "0", "1", "2", "5", "31", "60", "*/0", "*/30", "5-1", "1-", "-", ",", "/", "1/", "l", "1#5"]
FIELDS += ["0-0", "1-1/0", "9" * 20, "1#0", "l1", "mon", "feb", "h", "r", "#", "7", "1,l", "*-*", "1-l", "*,1#2"]


def cases(name, count):
    return (random.Random(f"{SEED}/{name}/{number}") for number in range(count * SCALE))


def markdown(rng, most=25):
    return "".join(rng.choice(MARKDOWN) * rng.choice((1, 1, 1, 1, 2, 7)) for _ in range(rng.randint(0, most)))


def test_pieces_fit_and_lose_no_letter():
    for rng in cases("split", 300):
        text, limit = markdown(rng, 60), rng.choice((40, 80, 200))

        def fits(piece, limit=limit):
            return len(piece) <= limit

        pieces = split(text, fits)
        assert all(map(fits, pieces)) and first_piece(text, fits) == "".join(pieces[:1]), (text, limit)
        kept = iter("".join(pieces))
        assert all(letter in kept for letter in text if letter.isalnum()), (text, limit)


def test_pages_stay_within_each_platforms_limit_and_ping_nobody():
    for rng in cases("pages", 12):
        items = tuple(Item(markdown(rng)) for _ in range(rng.choice((0, 2, 9))))
        post = Post(Place("T", "C"), markdown(rng) * rng.choice((1, 30)), items=items)
        for page in paginate(post, rendering.fits):
            assert 0 < len(rendering.content(page)) <= 2_000, post
        for page in paginate(post, slack_rendering.fits):
            blocks = slack_rendering.as_blocks(page)["blocks"]  # rich text and tables hold no markup
            shown = "\n".join(block["text"] for block in blocks if block["type"] not in ("rich_text", "table"))
            assert len(shown) <= 12_000 and not re.search(r"<!here|<@U", shown), post


def test_text_is_read_escaped_and_shortened_without_losing_words():
    for rng in cases("text", 500):
        text, limit = markdown(rng), rng.randint(0, 30)
        assert plain(text).replace("\\", "") == " ".join(text.split()).replace("\\", ""), text
        assert len(shorten(text, limit)) <= limit, text
        assert "".join("".join(sentences(text)).split()) == "".join(text.split()), text
        assert "<" not in slack_rendering.mrkdwn(text), text
        assert "é" in message_text({"text": f"é {text}"}, without="U1"), text
        assert "é" in rendering.render(f"é\n\n{text}"), text


def test_a_list_file_survives_any_text():
    for rng in cases("listfile", 600):
        data, text = markdown(rng).encode(), markdown(rng, 8)
        file = ListFile(data, "Memory")
        before = [line.text for line in file.lines]
        assert file.to_bytes() == data, data
        if normalise(text):
            file.append(ListItem(text, 99, "bob, 2026-12-25"))
            after = ListFile(file.to_bytes(), "Memory").lines
            assert [line.text for line in after if line.id == 99] == [normalise(text)], (data, text)
            assert len(after) == len(before) + 1, (data, text)


def test_a_time_is_in_the_future_or_refused():
    for rng in cases("when", 1_000):
        words = rng.choices(TIMES, k=rng.randint(1, 4)) if rng.random() < 0.6 else ["0", *rng.choices(FIELDS, k=4)]
        zone = ZoneInfo(rng.choice(("UTC", "America/New_York", "Pacific/Kiritimati")))
        with suppress(UsageError):
            assert read_when(" ".join(words), zone, 1.8e9)[1] > 1.8e9, words


async def is_replied_to(team, line, thread=None):
    before = [(post.id, post.text) for post in team.posts()]
    await team.ask(f"!{line}", thread)
    new = [post.text for post in team.posts() if (post.id, post.text) not in before]
    return bool(new) and not any("Something went wrong" in text for text in new)


async def test_every_command_replies_to_odd_arguments(team):
    await team.command("remember the port is 6543")
    await team.command("profile add I like short answers")
    unanswered = []
    for name, spec in team.baton.commands.by_name.items():
        thread = await team.ask("which port?")
        verbs = re.findall(r"[a-z]+", spec.usage) or [""]
        for rng in cases(f"{name}/{team.world.workspace.isdecimal()}", 1 + len(verbs) // 2):
            words = [rng.choice([*verbs, *verbs, ""]), *rng.choices(ARGUMENTS, k=rng.choice((1, 1, 2, 3)))]
            line = " ".join([name, *words])
            if not await is_replied_to(team, line, rng.choice((thread, thread, None))):
                unanswered.append(line)
    assert unanswered == []
