import csv
import html
import io
import json
import math
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from PIL import Image

from adapters.cli.insights.view import show
from bot.features.insights.analyse import analyse
from bot.features.insights.output.charts import svg
from bot.features.insights.output.page import as_page
from bot.features.insights.output.tables import as_csv, as_json, shown
from bot.features.insights.report import Chart, Estimate, Report, Section
from storage.insights.transcripts import Transcript
from storage.places import Channel, Visibility

NAMES = ["</svg><img src=x>", "<script>x()</script>", r"$\nope{$", "[/bold] :smile:", "=1+1", "_検索\x1b[2J", "w" * 300]
RATE = Estimate(0.25, 0.125, 0.5)
BARS = Chart("bars", "Tool", "Errors", NAMES, {"_first": [RATE] * 7, NAMES[0]: [Estimate(None)] * 7})
ROWS = [[name, 1_234_567, RATE, RATE, Estimate(-0.1, -0.2, 0.05, True), Estimate(math.nan), 0.0123] for name in NAMES]
COLUMNS = ["Tool", "Calls", "First", "Second", "Change", "Unknown", "Dollars"]
TOOLS = Section("tools", "By tool", "What failed.", COLUMNS, ROWS, f"Worst: {NAMES[1]}", True, BARS)
REPORT = Report(
    3,
    NAMES,
    [
        TOOLS,
        replace(TOOLS, key="lines", rows=[], chart=Chart("lines", "Turn", "Tokens", [1, 2], {"All": [9.0, math.nan]})),
        replace(TOOLS, key="steps", rows=[], chart=Chart("steps", "Position", "Left", [1, 9], {"All": [RATE, RATE]})),
        replace(TOOLS, key="empty", rows=[], chart=Chart("bars", "Tool", "Errors", ["a"], {"All": [Estimate(None)]})),
    ],
    {"trend": {"p": math.nan}},
)
# The page has no script of its own, so a frame as wide as a phone is measured from outside.
FRAME = """<iframe style="width: 360px; border: 0" srcdoc="{page}" onload="
const page = this.contentDocument, all = what => [...page.querySelectorAll(what)];
document.body.textContent = JSON.stringify({{
  injected: all('script, img').length,
  fetched: this.contentWindow.performance.getEntriesByType('resource').length,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  hidden: all('.table').filter(each => each.scrollWidth > each.clientWidth).length,
  charts: all('svg').map(each => each.getBoundingClientRect().height),
  labels: all('svg text').map(each => each.textContent),
  ink: [...new Set(all('svg text').map(each => getComputedStyle(each).fill))],
  text: getComputedStyle(page.body).color,
  names: all('td:first-child').map(each => each.textContent),
}})"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize("dark", [False, True])
def test_the_page_in_a_browser(tmp_path, dark):
    (frame := tmp_path / "frame.html").write_text(FRAME.format(page=html.escape(as_page(REPORT))), "utf-8-sig")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += f" disable-sync dump-dom blink-settings=preferredColorScheme={int(not dark)}"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run([*command, frame.as_uri()], capture_output=True, encoding="utf-8", timeout=100).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))
    assert (seen["injected"], seen["fetched"], seen["overflow"], seen["hidden"]) == (0, 0, 0, 0)
    assert len(seen["charts"]) == 3 and min(seen["charts"]) > 150
    assert seen["names"][:5] == NAMES[:5] and {*NAMES[:5], "_first"} <= set(seen["labels"])
    assert seen["ink"] == [seen["text"]]
    assert (int(re.search(r"\d+", seen["text"])[0]) > 128) == dark


def test_the_page_points_nowhere_else():
    assert not re.search(r'https?:|(?:href="|url\()(?!#)', as_page(REPORT))


def test_a_rate_with_no_interval_is_marked_in_its_chart():
    chart = Chart("bars", "Position", "Errors", ["early", "late"], {"All": [RATE, Estimate(0.9)]})
    assert svg(chart, "errors").count(">too little<") == 1


def test_csv_keeps_text_as_text_and_numbers_as_numbers():
    rows = list(csv.DictReader(io.StringIO(as_csv(REPORT))))
    change = next(row for row in rows if (row["row"], row["measure"]) == ("'=1+1", "Change"))
    assert (change["value"], change["low"], change["high"]) == ("-0.1", "-0.2", "0.05")
    assert {row["value"] for row in rows if row["measure"] == "Unknown"} == {""}
    assert len(rows) == 1 + 7 * 6


def test_json_has_null_for_what_is_not_a_number():
    whole = json.loads(as_json(REPORT), parse_constant=pytest.fail)
    assert whole["trend"] == {"p": None}
    assert whole["sections"]["tools"]["rows"][0][5]["value"] is None


@pytest.mark.parametrize("width", [50, 80])
def test_the_terminal_cuts_no_figure_and_obeys_no_name(capsys, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    show(replace(REPORT, headlines=[]))
    out = capsys.readouterr().out
    assert max(map(len, out.splitlines())) <= width
    assert "[/bold] :smile:" in out and "\x1b[2J" not in out
    assert [out.count(figure) for figure in ("1,234,567", "(-20.0 to +5.0)", "0.0123")] == [7, 7, 7]


def test_a_difference_is_in_points_and_a_rate_in_percent():
    assert shown(RATE) == ("25.0%", "(12.5–50.0)")
    assert shown(Estimate(0.059, is_difference=True)) == ("+5.9 pts", "")


async def add_sessions(team, channel, count=60):
    async with team.db.write() as tx:
        for n in range(count):
            steps = [("tool", 0, (("lookup", (n + step) % 7 == 0),)) for step in range(12 + n)]
            await tx.transcripts.add_many(
                [Transcript(team.world.workspace, channel, str(n), str(n), n, steps, str(n), "")]
            )


@pytest.mark.parametrize("how", ["command", "slash"])
async def test_chat_gets_headlines_and_one_chart(team, how):
    await add_sessions(team, team.world.channel("general"))
    await getattr(team, how)("insights")
    [post] = team.posts("from 60 sessions")
    [(_, name, data)] = team.world.uploads()
    assert "%" in post.text and "alice" not in post.text.lower()
    assert name == "insights.png" and Image.open(io.BytesIO(data)).format == "PNG"


async def test_with_too_little_data_there_is_no_chart(team):
    await add_sessions(team, team.world.channel("general"), 1)
    assert "too little" in (await team.command("insights")).text.lower()
    assert not team.world.uploads()


async def test_a_private_channel_changes_nothing_in_an_open_one(team, monkeypatch):
    reports = []  # whole, since the headlines may leave out channels' names and costs

    async def noting(*arguments):
        reports.append(as_json(report := await analyse(*arguments)))
        return report

    monkeypatch.setattr("bot.features.insights.feature.analyse", noting)
    await team.ask("hello", channel="ops")
    before = (await team.command("insights")).text
    assert "from 1 session " in before
    await team.ask("plan the reorganisation", channel="leads")
    await add_sessions(team, team.world.channel("leads"))
    assert (await team.command("insights")).text == before
    assert not team.world.uploads()
    await team.command("insights", channel="leads")
    assert team.posts("from 62 sessions")
    assert reports[0] == reports[1] and "leads" not in reports[1] and "leads" in reports[2]


async def test_here_and_outsiders_get_only_their_own_channel(team):
    await team.ask("hello", channel="ops")
    await team.command("insights here")
    await team.command("insights", channel="vendor")
    assert len(team.posts("from 0 sessions")) == 2


async def test_a_channel_that_has_turned_private_is_left_out(team):
    leads = team.world.channel("leads")
    await add_sessions(team, leads)
    async with team.db.write() as tx:
        await tx.channels.put(Channel(team.world.workspace, leads, "leads", Visibility.OPEN))
    assert "from 0 sessions" in (await team.command("insights")).text


async def test_another_word_gets_the_usage(slack):
    assert "insights [here]" in (await slack.command("insights bob")).text
