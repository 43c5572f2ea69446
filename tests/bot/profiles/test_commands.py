"""What a profile's owner can do with it."""

from storage.memory.entries import Entry, EntryKind, EntryOrigin, MemoryScope
from storage.memory.traits import Evidence, Trait


def scope(team):
    return MemoryScope(team.world.workspace, EntryKind.PROFILE, team.world.user("alice"))


async def learnt(team, text, how, evidence="hello", channel="general"):
    posted = await team.ask(evidence, channel=channel)
    now, who = team.clock.now(), (team.world.workspace, team.world.user("alice"))
    said = await team.db.read.messages.find(posted.place, posted.id)
    entry = Entry(*posted.place.parts, EntryKind.PROFILE, who[1], text, how, now)
    async with team.db.write() as tx:
        await tx.entries.write(entry, "added", EntryOrigin.MODEL, now)
        await tx.traits.add(Trait(entry.id, *who, text, text, False, now))
        await tx.sightings.add(Evidence(*who, text, text, text, "habit", said.id, "one", now, entry.id))
    await team.tick()
    return entry


async def test_the_list_gives_evidence_and_age_and_a_kept_guess_applies_everywhere(team):
    await learnt(team, "writes Haskell", EntryOrigin.INFERRED, "why does this monad not compile")
    team.clock.ahead += 3 * 86_400
    listing = await team.slash("profile")
    assert listing.only_for == "alice"
    assert all(text in listing.text for text in ("this monad", "3 days ago", "until you keep it"))
    await team.ask("hello")
    assert "writes Haskell" not in team.model.prompt
    await team.press(listing, "Keep 1")
    await team.ask("hello")
    assert "writes Haskell" in team.model.prompt
    [entry] = await team.db.read.entries.on(scope(team))
    assert entry.origin == EntryOrigin.COMMAND
    assert (await team.db.read.changes.of(entry.id))[-1].actor == team.world.user("alice")


async def test_an_entry_from_a_dm_can_be_used_everywhere_but_only_by_its_owner(team):
    await team.say("!profile add is colour-blind", channel="dm")
    listing = await team.slash("profile")
    assert "only in our DM" in listing.text
    for action in ("share #1", "keep #1", "edit #1 mine", "accept #1"):
        assert "no such entry" in (await team.slash(f"profile {action}", by="bob")).text
    await team.press(listing, "Use everywhere (1)")
    await team.ask("hello")
    assert "colour-blind" in team.model.prompt


async def test_off_leaves_only_what_they_wrote(slack):
    await learnt(slack, "lives in Lisbon", EntryOrigin.STATED)
    await slack.slash("profile add likes haiku")
    await slack.slash("profile off")
    await slack.ask("hello")
    assert "haiku" in slack.model.prompt and "Lisbon" not in slack.model.prompt
    await slack.tick(days=100)
    assert not slack.posts("quarterly review")
    await slack.slash("profile on")
    await slack.ask("hello")
    assert "Lisbon" in slack.model.prompt


async def test_erase_leaves_nothing_to_come_back(slack):
    entry = await learnt(slack, "lives in Lisbon", EntryOrigin.STATED)
    await slack.slash("profile add likes haiku", by="bob")
    slack.path(user="alice").write_text(slack.file(user="alice") + "\nSome prose about me.\n")
    await slack.slash("profile erase 1")
    assert "Lisbon" in slack.file(user="alice")
    await slack.slash("profile erase")
    await slack.restart()
    await slack.tick()
    store, who = slack.db.read, (entry.workspace, entry.owner)
    assert not slack.file(user="alice") and not await store.entries.on(scope(slack), removed_too=True)
    assert not (await store.changes.of(entry.id) or await store.traits.of(*who) or await store.sightings.of(*who))
    assert (await store.profiles.of(*who)).erased and "haiku" in slack.file(user="bob")
    await slack.slash("profile add uses vim")
    await slack.tick()
    assert "uses vim" in slack.file(user="alice")


async def test_bad_entries_are_refused_with_the_reason(slack):
    await slack.slash("profile add uses vim")
    for line, reason in (
        ("add my token is ghp_" + "a1B2c3D4e5F6" * 3, "looks like"),
        ("edit 1 my token is ghp_" + "a1B2c3D4e5F6" * 3, "looks like"),
        ("add Uses Vim.", "already"),
        ("add " + "x" * 501, "at most 500"),
        ("edit 1", "profile edit NUMBER TEXT"),
        ("remove 9", "no such entry"),
        ("erse", "profile erase"),
    ):
        reply = await slack.slash(f"profile {line}")
        assert reason in reply.text and reply.only_for == "alice"
    assert [entry.text for entry in await slack.db.read.entries.on(scope(slack))] == ["uses vim"]
