import pytest

from bot.features.insights.guides.templates import best_opening, parse, templates

RELEASE = (
    "# Plan a release\nUse: open\n\nLivrer la {{Version}} à Genève dès qu’elle a été vérifiée\nRisks: {{Risks?}}\n"
)


def write(home, name, text, encoding="utf-8"):
    (home / "guides").mkdir(exist_ok=True)
    (home / "guides" / name).write_bytes(text.encode(encoding))


async def signals(team):
    return [(each.turn_id, each.kind) for each in await team.db.read.signals.of(range(10))]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    write(tmp_path, "Release.MD", RELEASE.replace("\n", "\r\n"), encoding)
    assert templates(tmp_path)[0][0] == parse("release", RELEASE)


def test_a_team_replaces_a_starter(tmp_path):
    assert best_opening(tmp_path).is_starter
    write(tmp_path, "task.md", "Goal: {{Goal}}\nConstraints: {{Limits}}\nExample: {{Like}}\nDone when: {{Done}}")
    assert not best_opening(tmp_path).is_starter


def test_what_people_fill_in_is_not_read_as_a_field():
    assert parse("release", RELEASE).filled((r"{{Risks?}} \1", " ")) == (
        r"Livrer la {{Risks?}} \1 à Genève dès qu’elle a été vérifiée"
    )


async def test_a_form_starts_a_thread_without_its_empty_fields(team):
    listing = await team.command("guide open")
    assert "starter" in listing.text and "too little history" in listing.text
    await team.press(listing, "Use 1", fill=["move billing", "", "", "the tests pass"])
    assert "Done when: the tests pass" in team.model.prompt and "Constraints:" not in team.model.prompt
    assert (await team.db.read.threads.at(team.last.place)).goal.startswith("Goal: move billing")


async def test_a_correction_goes_to_its_thread(team):
    asked = await team.ask("which port?")
    place = team.last.place
    await team.press(await team.command("guide correct", asked), "Use 1", fill=["the port", "8443", ""])
    assert team.last.place == place and "It should be: 8443" in team.model.prompt


async def test_a_refused_form_hands_its_text_back(team):
    reply = await team.press(await team.command("guide open"), "Use 1", fill=["", "no downtime", "", ""])
    assert "Goal" in reply.text and "no downtime" in reply.text
    assert "no answer to correct" in (await team.command("guide mistake the port")).text


async def test_a_broken_file_is_named_and_the_rest_work(slack):
    write(slack.home, "big.md", " ".join(f"{{{{field {n}}}}}" for n in range(6)))
    write(slack.home, "release.md", RELEASE)
    text = (await slack.command("guide")).text
    assert "big.md: it has 6 fields" in text and "Plan a release" in text
    await slack.command("guide release 2.1 | a | b")
    assert "Risks: a | b" in slack.model.prompt


async def test_evidence_ranks_templates_only_where_it_may_be_read(slack):
    write(slack.home, "a.md", "# Aim\nHabits: states a goal\n{{Goal}}")
    write(slack.home, "b.md", "# Show\nHabits: gives an example\n{{Example}}")
    for number in range(40):
        await slack.ask("for example this" if number % 2 else "my goal is that", channel="leads")
        if not number % 2:
            await slack.react(slack.last, "-1")
    assert "too little history" in (await slack.command("guide open")).text
    text = (await slack.command("guide open", channel="leads")).text
    assert text.index("Show") < text.index("Aim") and "100% of 20 sessions" in text


async def test_thumbs_down_on_an_answer_is_recorded_and_withdrawn(team):
    team.model.script += ["It is port 80.", "The host is web1."]
    asked = await team.ask("which port?")
    first = team.last
    await team.ask("which host?", asked)
    await team.react(asked, "-1")
    await team.react(first, "-1")
    assert await signals(team) == [(1, "thumbs down")]
    await team.react(first, "-1", add=False)
    assert await signals(team) == []


async def test_a_rollback_is_recorded_until_it_is_undone(slack):
    asked = await slack.ask("which port?")
    await slack.command("checkpoint", asked)
    await slack.ask("which host?", asked)
    await slack.command("rollback", asked)
    assert await signals(slack) == [(2, "rollback")]
    await slack.command("rollback undo", asked)
    assert await signals(slack) == []
