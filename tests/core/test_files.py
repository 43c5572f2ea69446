"""MEMORY.md as people edit it."""

import re


async def known(team):
    await team.tick()
    await team.ask("what do you know?")
    return re.findall(r"<entry [^>]*>(.*?)</entry>", team.model.prompt)


async def test_lines_added_changed_and_removed_by_hand_take_effect_and_the_file_is_left_alone(slack):
    for text in ("port 5432", "ship on Thursdays"):
        await slack.slash(f"remember {text}")
    edited = re.sub("- ship.*\n", "* bob owns billing\n", slack.file().replace("5432", "6543"))
    slack.path().write_text(edited)
    assert await known(slack) == ["port 6543", "bob owns billing"]
    assert slack.file() == edited


async def test_an_editor_that_was_open_all_along_loses_and_revives_nothing(slack):
    for text in ("port 5432", "ship on Thursdays"):
        await slack.slash(f"remember {text}")
    opened = slack.file()
    await slack.slash("forget 1")
    for n in range(20):
        await slack.react(await slack.say(f"pinned {n}"))
    slack.path().write_text(opened + "- by hand\n")
    assert await known(slack) == ["ship on Thursdays", *(f"pinned {n}" for n in range(20)), "by hand"]
    assert slack.file().count("\n- ") == 22


async def test_a_save_that_is_seen_half_way_keeps_the_entries_and_their_sources(slack):
    await slack.react(await slack.say("port 6543", by="bob"))
    whole = slack.file()
    slack.path().write_text("")
    assert await known(slack) == []
    slack.path().write_text(whole)
    assert await known(slack) == ["port 6543"] and 'by=\\"bob' in slack.model.prompt


async def test_a_lost_file_is_written_again(slack):
    await slack.slash("remember port 6543")
    slack.path().unlink()
    assert await known(slack) == ["port 6543"] and "port 6543" in slack.file()
