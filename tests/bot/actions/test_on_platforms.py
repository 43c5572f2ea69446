"""Receipts, buttons, notes, files and quiet runs, through each platform's SDK."""

from bot.conversation.quiet_turns import NOTHING
from tests.standins.scripted import Calls


async def test_a_new_threads_receipt_file_and_button_are_all_in_it(team):
    await team.command("remember deploys happen on Tuesdays")
    await team.say("morning", by="bob")
    team.model.script = [
        Calls("command", {"line": "forget 1"}),
        Calls("command", {"line": "profile erase"}),
        Calls("notify", {"person": "bob", "text": "@everyone the day has changed"}),
        Calls("write_file", {"name": "days.csv", "text": "day\nFriday"}),
        "All set.",
    ]
    await team.ask("forget the deploy day, erase my profile, tell bob, and make a table")
    [receipt], [offer], [answer] = team.posts("Forgot #1"), team.posts("shall I do"), team.posts("All set.")
    assert receipt.place == offer.place == answer.place
    assert team.world.uploads() == [(answer.place, "days.csv", b"day\r\nFriday\r\n")]
    [note] = team.posts("asked me to tell you")
    assert note.place.channel != answer.place.channel and not note.pings
    await team.press(offer, "Approve")
    await team.press(receipt, "Undo #1")
    assert team.posts("Erased your profile") and "Tuesdays" in team.file()


async def test_a_repeating_task_is_silent_and_then_reports(team):
    await team.command("schedule every day at 9 UTC: post a digest")
    team.model.script, before = [NOTHING, "Two okapis escaped."], len(team.posts())
    await team.tick(days=1)
    assert len(team.posts()) == before
    await team.tick(days=1)
    opener, digest = team.posts()[before:]
    assert opener.pings and digest.text == "Two okapis escaped." and len(team.model.asked) == 2
