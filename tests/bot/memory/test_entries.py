"""Changing entries, on both platforms. Alice is an admin."""

from bot.features.memory.formatting import undo_button
from tests.standins.scripted import Calls
from tests.team import numbers_in

LONG = "Notes from the call. " + "We went back and forth for a while. " * 30 + "The cache moves to /srv/cache2 soon."
SECRET = "the password is hunter2"


async def pinned(team, text, by="bob", pinner=None, **where):
    said = await team.say(text, by=by, **where)
    await team.react(said, by=pinner or by)
    return said


async def test_edit_by_form_and_typed_then_history_and_undo(team):
    await pinned(team, "staging listens on 6543")
    await team.press(await team.slash("memory", by="bob"), "Edit #1", by="bob", fill=("staging is on 7000",))
    changed = await team.command("memory edit 1 Staging is on 8000", by="bob")
    history = (await team.slash("memory history 1")).text
    assert all(part in history for part in ("added by bob", "6543", "7000", "8000"))
    await team.press(changed, "Undo #1", by="bob")
    assert "has changed since" in (await team.press(changed, "Undo #1", by="bob")).text
    assert "7000" in team.file() and "8000" not in numbers_in(team.file())


async def test_an_undo_button_reads_as_words_and_those_of_earlier_posts_still_work(slack):
    assert undo_button(1, 7).command == "memory undo #1 change 7"
    await slack.command("remember staging listens on 6543")
    assert "Took out" in (await slack.command("memory undo 1 1")).text
    assert "has changed since" in (await slack.command("memory undo #1 change 1")).text


async def test_only_its_owner_or_an_admin_changes_an_entry(team):
    said = await pinned(team, "staging listens on 6543")
    for line in ("forget 1", "memory edit 1 other", "memory undo 1", "memory undo"):
        assert "Only the person" in (await team.slash(line, by="carol")).text
    await team.slash("forget staging")
    assert "6543" not in numbers_in(team.file()) and (await team.db.read.messages.find(said.place, said.id)).withheld
    await team.slash("memory undo", by="bob")
    assert "6543" in team.file() and not (await team.db.read.messages.find(said.place, said.id)).withheld


async def test_a_private_entry_is_unknown_elsewhere_and_supersedes_nothing_shared(team):
    await team.slash("remember staging listens on 6543")
    await team.slash("remember staging now listens on 7000", channel="leads")
    for line in ("memory history", "memory undo", "forget", "memory edit"):
        assert (await team.slash(f"{line} 2")).text == (await team.slash(f"{line} 99")).text
    assert "6543" in team.file() and "7000" not in numbers_in((await team.slash("memory undo")).text)
    assert "7000" in team.file(channel="leads")


async def test_a_duplicate_merges_and_outlives_one_source(team):
    first = await pinned(team, "Staging listens on 6543.")
    second = await pinned(team, "staging  listens on 6543", by="carol", channel="ops")
    assert team.file().count("6543 (") + team.file().count("6543. (") == 1
    await team.delete(first)
    assert "6543. ([carol" in team.file()
    await team.delete(second)
    assert "listens" not in team.file()


async def test_unpinning_leaves_what_was_also_saved_by_command(team):
    said = await pinned(team, "staging listens on 6543")
    await team.slash("remember staging listens on 6543", by="carol")
    await team.react(said, by="bob", add=False)
    assert "listens on 6543 (carol" in team.file()


REPLACES = {"verdict": "replaces", "outdated": "6543", "still_true": ""}


async def test_without_a_helper_both_entries_stay_and_the_check_waits(slack):
    slack.model.side_calls_fail = True
    await pinned(slack, "staging listens on 6543")
    await pinned(slack, "staging now listens on 7000")
    assert "on 6543" in slack.file() and "on 7000" in slack.file()
    slack.model.side_calls_fail = False
    slack.model.side["Comparison"] = REPLACES
    await slack.tick(days=0.1)
    assert "on 6543" not in slack.file()


async def test_a_contradiction_supersedes_and_can_be_undone(team):
    team.model.side["Comparison"] = REPLACES
    await pinned(team, "staging listens on 6543")
    await pinned(team, "staging now listens on 7000")
    assert "on 6543" not in team.file()
    await team.press(team.posts("supersedes")[0], "Undo #1", by="bob")
    assert "on 6543" in team.file() and "on 7000" in team.file()


async def test_superseding_another_persons_entry_waits_across_a_restart(team):
    team.model.side["Comparison"] = REPLACES
    await pinned(team, "staging listens on 6543")
    await pinned(team, "staging now listens on 7000", by="carol")
    await team.restart()
    [question] = team.posts("contradicts")
    await team.press(question, "Replace #1", by="carol")
    assert "on 6543" in team.file()
    await team.press(question, "Replace #1", by="bob")
    assert "on 6543" not in team.file()


async def test_the_model_overrides_nobody_and_saves_no_credential(slack):
    slack.model.side["Comparison"] = REPLACES
    await pinned(slack, "staging listens on 6543")
    slack.model.script = [
        Calls("remember", {"text": "staging now listens on 7000"}, ("remember", {"text": SECRET})),
        "Ok.",
    ]
    await slack.ask("note that")
    assert "on 6543" in slack.file() and "hunter2" not in slack.file(channel="general")
    assert slack.posts("Both stay until bob") and "a password" in slack.model.prompt


async def test_an_entry_follows_edits_of_its_source(team):
    said = await pinned(team, "staging listens on 6543")
    await team.edit(said, "staging listens on 7000")
    typed = await team.ask("!remember lunch is at noon")
    await team.edit(typed, "!remember lunch is at one")
    await team.edit(said, SECRET)
    assert "- staging listens on 7000" in team.file() and "- lunch is at one" in team.file()
    assert team.posts("a password") and not team.posts("hunter2")


async def test_editing_what_someone_else_pinned_waits_for_them_or_its_author(team):
    said = await pinned(team, "pay to account one", by="carol", pinner="bob")
    await team.edit(said, "pay to account two")
    await team.edit(said, "pay to account three")
    stale, fresh = team.posts("was edited")
    await team.press(stale, "Update #1", by="bob")
    await team.press(fresh, "Update #1", by="dave")
    assert "account one" in team.file()
    await team.press(fresh, "Update #1", by="carol")
    assert "account three" in team.file()


async def test_deleting_the_source_wipes_the_text_for_good(team):
    said = await pinned(team, LONG)
    opened = team.file()
    await team.delete(said)
    team.path().write_text(opened)  # from an editor that was open
    await team.tick()
    assert "cannot come back" in (await team.slash("memory undo 1")).text
    stored = await team.db.read.entries.get(1), await team.db.read.changes.of(1)
    assert "cache2" not in team.file() + str(stored) + (await team.slash("memory history 1")).text


async def test_a_long_pin_is_shortened_with_or_without_a_model_and_keeps_its_original(slack):
    slack.model.side["ShortEntry"] = {"text": "The cache moves to /srv/other."}
    await pinned(slack, LONG)
    assert "/srv/cache2" in slack.file() and "other" not in slack.file() and len(slack.file()) < 400
    slack.model.side["ShortEntry"] = {"text": "The cache moves to /srv/cache2."}
    await pinned(slack, LONG, channel="leads", by="alice")
    assert "- The cache moves to /srv/cache2. (" in slack.file(channel="leads")
    assert LONG in (await slack.slash("memory history 1")).text


async def test_credentials_are_refused_without_being_repeated(team):
    await pinned(team, SECRET)
    await team.slash("remember lunch is at noon")
    for line in (f"remember {SECRET}", f"memory edit 1 {SECRET}"):
        await team.slash(line)
    assert len(team.posts("a password")) == 4 and not team.posts("hunter2") and "hunter2" not in team.file()


async def test_pages(team):
    team.path().parent.mkdir(exist_ok=True)
    team.path().write_text("".join(f"- fact {n}\n" for n in range(1, 10)))
    await team.tick()
    second = await team.press(await team.slash("memory", by="bob"), "Next page", by="bob")
    assert "page 2 of 2" in second.text and "fact 2" in second.text and "fact 3" not in second.text
    assert "Only an admin" in (await team.press(second, "Forget #2", by="bob")).text


async def test_the_app_home_lists_changes_and_refreshes(slack):
    await pinned(slack, "staging listens on <6543> *really*")
    await slack.slash("remember layoffs in May", channel="leads")
    await slack.say("!remember my locker is blue", channel="dm", by="bob")
    for name in ("alice", "bob"):
        await slack.world.open_home(name)
    await slack.settled()
    assert "<6543>" in slack.world.home() and "locker" in slack.world.home("bob")
    assert "layoffs" not in slack.world.home() and "locker" not in slack.world.home()
    for label, fill, shown in (("Edit #1", ("on 7000",), True), ("Forget #1", None, False), ("Undo #1", None, True)):
        await slack.world.press_at_home(label, by="bob", fill=fill)
        await slack.settled()
        assert ("on 7000" in slack.world.home("bob")) == shown


async def test_a_guests_home_shows_nothing_of_the_workspace(slack):
    slack.world.slack.users[slack.world.user("gus")]["is_restricted"] = True
    slack.world.slack.members["C1"] = [slack.world.user("alice")]
    await slack.slash("remember staging listens on 6543")
    await slack.world.open_home("gus")
    await slack.settled()
    assert [call["view"]["blocks"] for call in slack.world.slack.called("views.publish")] == [[]]
    assert len(slack.posts()) == 1
    await slack.restart(allow_outsiders=True)
    await slack.world.open_home("gus")
    await slack.settled()
    assert "6543" in slack.file() and "Nothing is saved" in slack.world.home("gus")
    assert "#1" not in slack.world.home("gus")


async def test_commands_as_people_type_them(slack):
    await slack.restart(pin_emoji="🧠")
    for line, answer in (
        ("memory", "React with 🧠"),
        ("remember this", "Give the fact itself"),
        ("remember the port is 6543 on staging", "Saved as #1"),
        ("remember lunch is at noon", "Saved as #2"),
        ("memory #1", "added by alice"),
        ("memory history", "memory history NUMBER"),
        ("memory search port", "1 found"),
        ("forget 1, 3", "no entry #3 here"),
        ("forget the port.", "Forgot #1"),
        ("memory delete 2", "Forgot #2"),
    ):
        assert answer in (await slack.slash(line)).text
