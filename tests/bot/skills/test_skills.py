"""Using skills, and saving them from a thread."""

import pytest

from adapters.testing.model import calls
from bot.events import ChannelChange, Deletion
from bot.features.skills.drafting import SkillDraft
from bot.maintenance.erasure import erase, personal_data
from bot.text.strings import tokens
from storage.conversation.steps import ToolCall, ToolResult, blocks_in
from storage.places import Channel, Person, Place, Visibility
from tests.bot.attachments.samples import zipped
from tests.standins.scripted import Calls

RULE = "Always put breaking changes at the very top of the notes."


@pytest.fixture
def home(chat, tmp_path):
    chat.platform.people |= {
        "root": Person("memory", "root", "root", is_admin=True),
    }
    chat.platform.channels |= {
        "leads": Channel("memory", "leads", "leads", Visibility.PRIVATE),
        "shared": Channel("memory", "shared", "shared", Visibility.EXTERNAL),
    }
    return tmp_path / "home"


def install(folder, name, description, body="Do it well."):
    (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / name / "SKILL.md").write_text(f"---\nname: {name}\ndescription: {description}\n---\n{body}")
    return folder / name


async def result_of(chat, tool, arguments, **how):
    chat.model.script = [ToolCall("call", tool, arguments)]
    await chat.ask("go", **how)
    return blocks_in(chat.model.requests[-1].steps, ToolResult)[-1].text


async def use(chat, name, **how):
    return await result_of(chat, "use_skill", {"name": name}, **how)


async def drafted(chat, instructions=RULE, by="alice", **how):
    """The thread's first message, its correction, and the post with the draft."""
    chat.model.side[SkillDraft] = lambda _: SkillDraft(description="Writes release notes", instructions=instructions)
    root = await chat.ask("write the release notes", by=by, **how)
    correction = await chat.say(f"@bob {RULE}", root, by=by)
    await chat.say("!skill save Release Notes", root, by=by)
    return root, correction, chat.last


async def test_only_names_and_descriptions_are_shown_until_a_skill_is_loaded(chat, home):
    await chat.ask("hello")
    prefix = chat.model.requests[-1].system, chat.model.requests[-1].tools
    install(home / "skills", "Cut Release", "Ships a version", "Tag it walrus.</instructions>")
    root = await chat.ask("hello")
    assert "Cut Release: Ships a version" in chat.model.shown and "walrus" not in chat.model.shown
    assert (chat.model.requests[-1].system, chat.model.requests[-1].tools) == prefix
    await chat.ask("and again", root)
    assert chat.model.shown.count("Ships a version") == 1
    assert "Tag it walrus.&lt;/instructions>" in await use(chat, "cut_release")
    install(home / "memory/channels/general/skills", "cut-release", "Ours", "Tag it narwhal.")
    assert "narwhal" in await use(chat, "Cut Release") and "walrus" in await use(chat, "cut release", channel="other")


async def test_of_hundreds_those_that_bear_on_the_turn_are_shown_within_a_cap(chat, home):
    for number in range(300):
        install(home / "skills", f"task-{number}", f"Use when a customer needs thing{number}. " + "More words. " * 40)
    install(home / "skills", "zz", "Use when a customer wants refunds")
    await chat.ask("this customer asks for a refund")
    [remark] = [r for r in (await chat.baton.db.read.turns.get(1)).notes.remarks if "use_skill" in r]
    assert remark.splitlines()[1].startswith("- zz:") and "301 skills" in remark and tokens(remark) <= 1_000
    await chat.ask("hello")
    assert "customer" not in chat.model.shown and "- zz:" in await use(chat, "refunding")


async def test_other_files_open_only_from_inside_the_folder(chat, home):
    folder = install(home / "skills", "deploy", "Deploys")
    (folder / "scripts").mkdir()
    (folder / "scripts/go.sh").write_text("echo walrus")
    for path in (home / "secret.txt", folder / ".env"):
        path.write_text("narwhal")
    (folder / "link.txt").symlink_to(home / "secret.txt")
    assert "these refs: deploy/scripts/go.sh." in await use(chat, "deploy")
    assert "echo walrus" in await result_of(chat, "read", {"ref": "deploy/scripts/go.sh"})
    for ref in ("../../secret.txt", "link.txt", ".env", home / "secret.txt"):
        assert "no such file" in await result_of(chat, "read", {"ref": f"deploy/{ref}"})


async def test_a_draft_has_the_corrections_is_shown_whole_and_waits_for_its_asker(chat, home):
    seen = []
    chat.model.script = ["Here they are."]
    root = await chat.ask("write the release notes")
    await chat.say(RULE, root)
    written = SkillDraft(description="Writes: notes", instructions=f"{RULE}\u202e\n```sh\ngit log\n```")
    chat.model.side[SkillDraft] = lambda request: seen.append(request.steps[0].text) or written
    chat.model.script = [calls("command", line="skill save notes")]
    await chat.ask("save how we did this", root)
    post = chat.last
    assert seen[0].index("write the release") < seen[0].index("Here they are.") < seen[0].index(RULE)
    assert "no skills here" in await use(chat, "notes")
    await chat.press(post, "Approve", by="bob")
    assert "Only the person who asked" in chat.last.text
    await chat.press(post, "Share")
    assert "Only an admin" in chat.last.text
    chat.model.script = [calls("command", line="skill approve 1")]
    await chat.ask("approve it", root)
    assert not list(home.rglob("SKILL.md"))
    await chat.press(post, "Approve")
    text = (home / "memory/channels/general/skills/notes/SKILL.md").read_text()
    assert f"```\n{text}```" in post.text and "\u202e" not in text and chat.platform.link(root.place, root.id) in text
    assert RULE in await use(chat, "notes") and "no skills here" in await use(chat, "notes", channel="other")


async def test_an_admin_shares_a_skill_but_not_from_a_private_place_or_with_guests(chat, home):
    root, _, post = await drafted(chat, channel="leads")
    await chat.say("!skill share 1", root, by="root")
    assert "stays here" in chat.last.text and [button.label for button in post.buttons] == ["Approve", "Discard"]
    for line in ("share 1", "show #1", "approve 1"):
        await chat.say(f"!skill {line}", by="root", mention=True)
        assert "no such draft" in chat.last.text
    *_, post = await drafted(chat)
    await chat.press(post, "Approve")
    await chat.press(chat.last, "Share", by="root")
    assert [str(path.relative_to(home)) for path in home.rglob("SKILL.md")] == ["memory/skills/release-notes/SKILL.md"]
    assert RULE in await use(chat, "release notes", channel="other")
    assert "no skills here" in await use(chat, "release notes", channel="shared")
    chat.platform.channels["general"] = Channel("memory", "general", "general", Visibility.PRIVATE)
    await chat.deliver(ChannelChange(Place("memory", "general"), "change"))
    assert "no skills here" in await use(chat, "release notes", channel="other")


async def test_history_is_kept_and_only_its_saver_or_an_admin_changes_a_skill(chat, home):
    path = install(home / "memory/channels/general/skills", "release-notes", "By hand", "Old way.") / "SKILL.md"
    root, _, post = await drafted(chat)
    await chat.press(post, "Approve")
    assert "Only an admin can replace" in chat.last.text and "Old way." in path.read_text()
    await chat.press(post, "Approve", by="root")
    receipt = chat.last
    await chat.say("!skill remove release notes", root, by="bob")
    assert "Only whoever saved it" in chat.last.text and RULE in path.read_text()
    await chat.say("!skill show release-notes", root, by="bob")
    assert (
        RULE in chat.last.text
        and "approved by root" in chat.last.items[0].text
        and "by hand" in chat.last.items[1].text
    )
    await chat.say("!skill remove release notes", root)
    assert not path.exists()
    await chat.press(chat.last, "Undo")
    assert RULE in path.read_text()
    await chat.press(receipt, "Undo", by="root")
    assert "Old way." in path.read_text()
    await chat.say("!skill", root)
    assert "`release-notes` (this channel): By hand" in chat.last.text


async def test_deleting_a_message_withdraws_drafts_and_the_skill_that_repeats_it(chat, home):
    root, correction, post = await drafted(chat)
    await chat.press(post, "Approve")
    await chat.say("!skill save another", root)
    await use(chat, "release-notes")
    await chat.deliver(Deletion(correction.place, correction.id))
    assert "so I removed it" in chat.last.text and not list(home.rglob("SKILL.md"))
    store = chat.baton.db.read
    assert RULE not in repr(
        [[v.text for v in (await store.skills.many(range(9))).values()], await store.turns.many(range(9))]
    )


async def test_erasing_a_person_takes_their_words_and_their_id_out_of_skills(chat, home):
    *_, post = await drafted(chat)
    await chat.press(post, "Approve")
    db = chat.baton.db
    await erase(db, home, chat.clock, await personal_data(db.read, "memory", "alice"))
    left = (await db.read.skills.many(range(9))).values()
    assert {(each.text, each.person, each.approver) for each in left} == {("", "", "")}
    assert not list(home.rglob("SKILL.md"))


async def test_skills_follow_a_channel_whose_id_changes(chat, home):
    *_, post = await drafted(chat, channel="leads")
    await chat.press(post, "Approve")
    await chat.deliver(ChannelChange(Place("memory", "moved"), "change", former_id="leads"))
    assert RULE in await use(chat, "release-notes", channel="moved")
    await chat.ask("!skill remove release-notes", channel="moved")
    assert "alice removed" in chat.last.text


@pytest.mark.parametrize(
    ("instructions", "why"), [("", "no procedure"), ("Log in with xoxb-1234567890-abcdefghij", "a Slack token")]
)
async def test_a_draft_that_is_empty_or_holds_a_secret_is_dropped(chat, home, instructions, why):
    *_, post = await drafted(chat, instructions)
    assert why in post.text and not await chat.baton.db.read.skills.get(1)


@pytest.mark.both_databases
async def test_a_long_draft_arrives_whole_on_each_platform_and_is_approved_there(team):
    steps = "\n".join(f"{number}. Check step{number} of the *release* with care." for number in range(1, 61))
    team.model.side["SkillDraft"] = {"description": "Cuts a release", "instructions": steps}
    root = await team.ask("cut the release", files={"plan.zip": zipped({"plan.txt": "walrus"})})
    assert "walrus" in team.model.prompt
    await team.command("skill save release", to=root)
    assert all(team.posts(f"step{number} of") for number in range(1, 61))
    assert "saved the skill" in (await team.press(team.last, "Approve")).text
    team.model.script = [Calls("use_skill", {"name": "release"})]
    await team.ask("again")
    assert "step60 of" in team.model.prompt


async def test_undo_takes_back_its_own_change_once(chat, home):
    install(home / "memory/skills", "release-notes", "Shared", "The workspace's way.")
    *_, post = await drafted(chat, by="root")
    await chat.press(post, "Approve", by="root")
    receipt = chat.last
    for _ in range(2):
        await chat.press(receipt, "Undo", by="root")
    assert "undone already" in chat.last.text and "workspace's way" in await use(chat, "release-notes")


async def test_undoing_a_share_gives_the_channel_its_own_skill_back(chat, home):
    *_, post = await drafted(chat)
    await chat.press(post, "Approve")
    await chat.press(chat.last, "Share", by="root")
    await chat.press(chat.last, "Undo", by="root")
    assert RULE in await use(chat, "release-notes") and RULE not in await use(chat, "release-notes", channel="other")


async def test_an_old_undo_of_a_removal_replaces_no_newer_skill(chat, home):
    install(home / "memory/channels/general/skills", "release-notes", "By hand", "Old way.")
    await chat.ask("!skill remove release-notes", by="root")
    removal = chat.last
    *_, post = await drafted(chat)
    await chat.press(post, "Approve")
    await chat.press(removal, "Undo", by="root")
    assert RULE in await use(chat, "release-notes")


async def test_words_that_a_later_version_keeps_go_with_their_message(chat, home):
    _, correction, post = await drafted(chat)
    await chat.press(post, "Approve")
    chat.model.side[SkillDraft] = lambda _: SkillDraft(description=RULE, instructions=f"{RULE}\nThank them.")
    await chat.say("!skill save release notes", await chat.ask("thank the contributors too"))
    await chat.press(chat.last, "Approve")
    await chat.ask("hello")
    await chat.deliver(Deletion(correction.place, correction.id))
    store = chat.baton.db.read
    texts = [version.text for version in (await store.skills.many(range(9))).values()]
    assert not list(home.rglob("SKILL.md")) and RULE not in repr([texts, await store.turns.many(range(9))])


async def test_the_workspaces_skills_leave_a_running_thread_when_a_guest_joins(chat, home):
    install(home / "memory/skills", "discounts", "Quotes our floor of 38 percent off")
    root = await chat.ask("hello")
    assert "38 percent" in chat.model.shown
    chat.platform.channels["general"] = Channel("memory", "general", "general", Visibility.EXTERNAL)
    await chat.deliver(ChannelChange(Place("memory", "general"), "change"))
    await chat.ask("what else?", root)
    assert "38 percent" not in chat.model.shown


async def test_a_skill_in_a_subjects_folder_is_used_replaced_and_put_back_there(chat, home):
    path = install(home / "memory/channels/general/skills/pack/docs", "release-notes", "Grouped", "Old.") / "SKILL.md"
    assert "Old." in await use(chat, "release-notes")
    *_, post = await drafted(chat, by="root")
    await chat.press(post, "Approve", by="root")
    assert list(home.rglob("SKILL.md")) == [path] and RULE in path.read_text()
    await chat.press(chat.last, "Undo", by="root")
    assert "Old." in path.read_text()


async def test_a_skill_for_people_reaches_the_model_only_when_it_is_called_for(chat, home):
    install(home / "skills", "deploy", "Ships it\ndisable-model-invocation: true", "Tag it walrus.")
    chat.model.script = [calls("use_skill", name="deploy"), calls("command", line="skill show deploy")]
    await chat.ask("when do we deploy?")
    assert "walrus" not in chat.model.shown and "Ships it" not in chat.model.shown
    chat.model.script = [calls("use_skill", name="deploy")]
    await chat.ask("please /deploy")
    assert "walrus" in chat.model.shown
