"""Scheduled tasks."""

import time
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.errors import UsageError
from bot.features.schedules import commands
from bot.text.recurrence import following, next_runs, shown
from bot.text.time_phrases import read_when
from storage.schedules import RepeatRule
from tests.standins.scripted import Calls

TOKYO = ZoneInfo("Asia/Tokyo")


def at(text):
    return datetime.fromisoformat(text).timestamp()


NOW = at("2027-01-01T12:00+09:00")  # a Friday


@pytest.mark.parametrize(
    ("when", "first"),
    [
        ("in 20 minutes", "01-01 12:20"),
        ("45 minutes", "01-01 12:45"),
        ("2 hours from now", "01-01 14:00"),
        ("in an hour", "01-01 13:00"),
        ("in two hours", "01-01 14:00"),
        ("in an hour and a half", "01-01 13:30"),
        ("in a week at nine", "01-08 09:00"),
        ("in 2 months at 9", "03-01 09:00"),
        ("the day after tomorrow at 9 o'clock", "01-03 09:00"),
        ("12 noon tomorrow", "01-02 12:00"),
        ("tomorrow 2:30", "01-02 02:30"),
        ("on the 15th at 9", "01-15 09:00"),
        ("on the 1st at 9", "02-01 09:00"),
        ("Friday, March 5 at 9am", "03-05 09:00"),
        ("2027-01-05T14:30:15.000", "01-05 14:30"),
        ("2027-01-05T09:00-05:00", "01-05 23:00"),
        ("2027-01-05 09:00 -05:00", "01-05 23:00"),
        ("every day at midnight", "01-02 00:00"),
        ("monday through friday at 9", "01-04 09:00"),
        ("Tomorrow 9:00", "01-02 09:00"),
        ("at 9am", "01-02 09:00"),
        ("friday at noon", "01-08 12:00"),
        ("2027-01-05 14:30", "01-05 14:30"),
        ("every day at 12am", "01-02 00:00"),
        ("every weekday 9:00", "01-04 09:00"),
        ("every monday at 10", "01-04 10:00"),
        ("every tue and sun 5:30pm", "01-03 17:30"),
        ("every 2 hours", "01-01 14:00"),
        ("0 9 * * 1", "01-04 09:00"),
        ("0 9 * * mon-fri", "01-04 09:00"),
        ("Monday to Friday at 9", "01-04 09:00"),
        ("in 90 seconds", "01-01 12:01"),
        ("in 1 hour and 30 minutes", "01-01 13:30"),
        ("in 1h15m", "01-01 13:15"),
        ("in 1.5 hours", "01-01 13:30"),
        ("in half an hour", "01-01 12:30"),
        ("in 3 days at 9", "01-04 09:00"),
        ("9 a.m. tomorrow", "01-02 09:00"),
        ("at 9.30 on Monday", "01-04 09:30"),
        ("tonight at 8", "01-01 20:00"),
        ("every morning at 8:00", "01-02 08:00"),
        ("every weekday morning at 7", "01-04 07:00"),
        ("each evening at 6", "01-01 18:00"),
        ("this afternoon at 4:45", "01-01 16:45"),
        ("at 3 in the afternoon", "01-01 15:00"),
        ("tomorrow at 11 at night", "01-02 23:00"),
        ("monday evening 19:30", "01-04 19:30"),
        ("Jan 5 at 9", "01-05 09:00"),
        ("5th of March, 2027, 2pm", "03-05 14:00"),
        ("2027-01-05T14:30:00", "01-05 14:30"),
        ("9am every day", "01-02 09:00"),
        ("every Mon-Fri 9", "01-04 09:00"),
        ("every month on the 15th at 9", "01-15 09:00"),
        ("tomorrow 9:00 europe/lisbon", "01-02 09:00 (Europe/Lisbon)"),
        ("0 9 * * * UTC", "01-01 09:00 (UTC)"),
    ],
)
def test_times_as_people_type_them(when, first):
    rule, due = read_when(when, TOKYO, NOW)
    assert f"2027-{first}" in shown(due, rule)


@pytest.mark.parametrize(
    ("when", "reason"),
    [
        ("tomorrow at 5", "Morning or afternoon"),
        ("Thursday, March 5 at 9am", "is a Friday"),
        ("jan 1 at 9", "has passed"),
        ("every other monday starting dec 28", "which year"),
        ("every other weekday", "working days"),
        ("every 3 business days at 9", "working days"),
        ("first and last day of the quarter", "different months"),
        ("01/05/2027 9:00", "different ways"),
        ("next monday 9:00", "different ways"),
        ("tomorrow", "no time of day"),
        ("jan 12", "no time of day"),
        ("feb 30 at 9", "no such date"),
        ("tonight at 12", "after midnight"),
        ("every night at 2", "after midnight"),
        ("tomorrow morning at 3pm", "not in the morning"),
        ("every month on the 31st at 9", "Not every month"),
        ("tomorrow 9am Europe/Lisbn", "no such time zone"),
        ("tomorrow 9am PST", "may end in a time zone"),
        ("every second tuesday at 9", "two things"),
        ("2027-01-05 14:00-15:00", "range of times"),
        ("2027-01-05 09:00-05:00", "range of times"),
        ("tomorrow 9:30–11", "range of times"),
        ("second weekend of the month at 9", "Saturday or Sunday"),
        ("every mon-someday at 9", "which day"),
        ("every 0 months", "Write the time"),
        ("tomorrow at 9 until friday", "Only a repeating"),
        ("every friday at 9 until jan 3", "before its first run"),
        ("2027-02-30T14:30Z", "no such date"),
        ("today 9:00", "has passed"),
        ("2027-02-30 9:00", "no such date"),
        ("tomorrow 25:00", "no such time"),
        ("every 5 minutes", "at most every"),
        ("0,55 * * * *", "at most every"),
        ("0 9 30 2 *", "never comes"),
        ("in 999999 weeks", "five years"),
    ],
)
def test_what_is_unclear_or_too_much_is_refused(when, reason):
    with pytest.raises(UsageError, match=reason):
        read_when(when, TOKYO, NOW)


@pytest.mark.parametrize("when", ["mondays at 10", "at 10 on Mondays", "every mondays 10", "each week on monday at 10"])
def test_a_day_in_the_plural_repeats(when):
    assert runs_of(when) == "01-04 10:00, 01-11 10:00, 01-18 10:00"


def runs_of(when):
    rule, due = read_when(when, TOKYO, NOW)
    return ", ".join(f"{datetime.fromtimestamp(run, TOKYO):%m-%d %H:%M}" for run in next_runs(rule, due, 3))


@pytest.mark.parametrize(
    ("when", "runs"),
    [
        ("Every other Sunday", "01-03 09:00, 01-17 09:00, 01-31 09:00"),
        ("every other friday at 9am", "01-08 09:00, 01-22 09:00, 02-05 09:00"),
        ("every 2 weeks on tue and thu at 16:00", "01-05 16:00, 01-07 16:00, 01-19 16:00"),
        ("fortnightly on mondays at 10", "01-04 10:00, 01-18 10:00, 02-01 10:00"),
        ("every three weeks at 2pm", "01-01 14:00, 01-22 14:00, 02-12 14:00"),
        ("every 3 days", "01-04 12:00, 01-07 12:00, 01-10 12:00"),
        ("every 3 days at 9am", "01-02 09:00, 01-05 09:00, 01-08 09:00"),
        ("every other day at 18:00", "01-01 18:00, 01-03 18:00, 01-05 18:00"),
        ("every day", "01-02 09:00, 01-03 09:00, 01-04 09:00"),
        ("first Monday of the month", "01-04 09:00, 02-01 09:00, 03-01 09:00"),
        ("every first Monday of the month at 10", "01-04 10:00, 02-01 10:00, 03-01 10:00"),
        ("on the last friday of every month at 4pm", "01-29 16:00, 02-26 16:00, 03-26 16:00"),
        ("monthly on the 2nd and 4th tuesday at 9:30", "01-12 09:30, 01-26 09:30, 02-09 09:30"),
        ("last day of the month at 17:00", "01-31 17:00, 02-28 17:00, 03-31 17:00"),
        ("last working day of each month at 9am", "01-29 09:00, 02-26 09:00, 03-31 09:00"),
        ("the 1st and the 15th of every month at 9am", "01-15 09:00, 02-01 09:00, 02-15 09:00"),
        ("quarterly on the 5th at 9am", "01-05 09:00, 04-05 09:00, 07-05 09:00"),
        ("every year on March 5 at 9", "03-05 09:00, 03-05 09:00, 03-05 09:00"),
        ("every other monday at 9 starting jan 11", "01-11 09:00, 01-25 09:00, 02-08 09:00"),
        ("every day from 2027-02-01 until feb 2 at 9am", "02-01 09:00, 02-02 09:00"),
        ("every mon-tue 9:00", "01-04 09:00, 01-05 09:00, 01-11 09:00"),
        ("every sunday through thursday at 9", "01-03 09:00, 01-04 09:00, 01-05 09:00"),
        ("every sat and tue to wed at 9", "01-02 09:00, 01-05 09:00, 01-06 09:00"),
        ("every second week", "01-08 09:00, 01-22 09:00, 02-05 09:00"),
        ("every second day", "01-02 09:00, 01-04 09:00, 01-06 09:00"),
        ("every second hour", "01-01 14:00, 01-01 16:00, 01-01 18:00"),
        ("every second day of the month", "01-02 09:00, 02-02 09:00, 03-02 09:00"),
        ("every half hour", "01-01 12:30, 01-01 13:00, 01-01 13:30"),
        ("every week day at 9", "01-04 09:00, 01-05 09:00, 01-06 09:00"),
        ("on tuesday mornings at 9", "01-05 09:00, 01-12 09:00, 01-19 09:00"),
        ("evenings at 6", "01-01 18:00, 01-02 18:00, 01-03 18:00"),
        ("nightly at 11", "01-01 23:00, 01-02 23:00, 01-03 23:00"),
        ("last working day of every quarter", "03-31 09:00, 06-30 09:00, 09-30 09:00"),
        ("first day of the quarter", "04-01 09:00, 07-01 09:00, 10-01 09:00"),
        ("every other monday starting 2026-12-28", "01-11 09:00, 01-25 09:00, 02-08 09:00"),
        ("every 2 weeks starting 2026-12-28", "01-11 12:00, 01-25 12:00, 02-08 12:00"),
        ("every 5 hours starting 2026-12-31", "01-01 13:00, 01-01 18:00, 01-01 23:00"),
        ("monthly starting 2026-12-15", "01-15 09:00, 02-15 09:00, 03-15 09:00"),
        ("every day at 12am starting jan 5", "01-05 00:00, 01-06 00:00, 01-07 00:00"),
        ("2027-03-05T14:30:00Z", "03-05 23:30"),
        ("2027-03-05T14:30:00.000+01:00", "03-05 22:30"),
        ("2027-03-05 14:30 -0500", "03-06 04:30"),
    ],
)
def test_recurrences_as_people_say_them(when, runs):
    assert runs_of(when) == runs


@pytest.mark.parametrize(("when", "cron"), [("every weekday 2:30", "30 2 * * 1-5"), ("every day 1:30", "30 1 * * *")])
def test_a_task_that_was_stored_as_cron_fires_when_its_words_now_do(when, cron):
    rule, due = read_when(when, ZoneInfo("America/New_York"), NOW)
    assert next_runs(RepeatRule(when, rule.zone, cron), due, 330) == next_runs(rule, due, 330)


@pytest.mark.parametrize(
    ("when", "start", "runs"),
    [
        ("every day 1:30", "2027-11-06T12:00Z", ["2027-11-07T01:30-04:00", "2027-11-08T01:30-05:00"]),
        ("every 2 weeks", "2027-02-24T17:00Z", ["2027-03-10T12:00-05:00", "2027-03-24T12:00-04:00"]),
        ("every day 2:30", "2027-03-13T12:00Z", ["2027-03-14T03:30-04:00", "2027-03-15T02:30-04:00"]),
    ],
)
def test_a_repeated_or_a_missing_hour_fires_once(when, start, runs):
    rule, due = read_when(when, ZoneInfo("America/New_York"), at(start))
    assert [due, following(rule, due, due)] == [at(run) for run in runs]


async def test_tokyo_time_holds_across_a_restart_and_downtime_fires_once(slack, monkeypatch):
    platform = type(slack.world.platform)
    look_up = platform.person

    async def in_tokyo(*arguments):
        return replace(await look_up(*arguments), timezone="Asia/Tokyo")

    async def tick_at(moment):
        slack.clock.ahead = at(moment) - time.time()
        await slack.tick()
        return len(slack.model.asked)

    monkeypatch.setattr(platform, "person", in_tokyo)
    monkeypatch.setattr(platform, "people", lambda *_: {})
    await tick_at("2040-01-01T03:00Z")
    assert "2040-01-02 09:00 (Asia/Tokyo)" in (await slack.slash("schedule every day at 9am: sum up")).text
    assert await tick_at("2040-01-01T23:58Z") == 0
    await slack.restart()
    assert [await tick_at(f"2040-01-{moment}Z") for moment in ("02T00:00:05", "02T00:01", "09T05:00")] == [1, 1, 2]
    assert await tick_at("2040-01-09T05:01Z") == 2
    assert "2040-01-10 09:00" in (await slack.slash("schedule")).text


async def test_the_tool_sets_a_task_whose_run_is_a_thread_that_cannot_schedule(team):
    call = Calls("schedule", {"when": "in 2 hours", "task": "check the build"})
    team.model.script = [call, "Will do.", call, "It is green."]
    root = await team.ask("check the build later")
    assert team.posts("Scheduled #1")[0].buttons == ("Undo",)
    await team.tick(days=1)
    await team.tick(days=1)
    [result] = team.posts("It is green.")
    assert "cannot schedule another" in team.model.prompt
    assert result.place.thread not in ("", root.place.thread)
    await team.say("and the tests?", result)
    assert "It is green." in team.model.prompt and "and the tests?" in team.model.prompt


@pytest.mark.parametrize("channel", ["dm", "leads"])
async def test_a_private_task_is_listed_and_run_only_where_it_was_set(team, channel):
    confirmed = await team.command("schedule in 1 hour: draft the offer", channel=channel)
    assert "Nothing is scheduled" in (await team.slash("schedule")).text
    assert "No task" in (await team.slash("schedule cancel 1")).text
    await team.tick(days=1)
    assert team.posts("Answer 1.")[0].place.channel == confirmed.place.channel


async def test_the_owner_or_an_admin_cancels_and_a_person_has_a_limit(slack, monkeypatch):
    monkeypatch.setattr(commands, "MAX_TASKS", 1)
    post = await slack.slash("schedule every 2 hours: look", by="bob")
    assert "Cancel one first" in (await slack.slash("schedule in 1 hour: more", by="bob")).text
    assert "Only the person" in (await slack.press(post, "Cancel", by="carol")).text
    assert "Cancelled #1" in (await slack.press(post, "Cancel")).text
    await slack.tick(days=1)
    assert not slack.model.asked


async def test_the_tool_takes_little_of_the_prompt(chat):
    await chat.ask("hello")
    [tool] = [tool for tool in chat.model.requests[-1].tools if tool.name == "schedule"]
    assert tool.tokens < 150 and tool.schema["required"] == ["when", "task"]
