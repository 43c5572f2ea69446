"""The review of memory."""

from bot.features.memory.checks.review import EntryPair, EntryPairs
from storage.places import Person
from tests.bot.memory.test_updates import posted


def listed(post):
    return {item.buttons[0].label: item.text.partition("\n")[2] for item in post.items}


async def test_a_review_lists_what_looks_contradictory_doubled_or_stale_until_it_is_kept(chat):
    await chat.ask("!remember lunch is at noon")
    await chat.ask("!memory review")
    assert "Nothing in memory looks" in chat.last.text
    chat.clock.ahead += 91 * 86_400
    for text in ("staging listens on 6543", "staging listens on 7000", "Marta owns billing", "Billing is Marta's job"):
        await chat.ask(f"!remember {text}")
    pairs = [EntryPair(first=first, second=5, kind="doubled") for first in (4, 5, 99)]
    chat.model.side[EntryPairs] = lambda _: EntryPairs(pairs=pairs)
    await chat.ask("!memory review")
    review, found = chat.last, listed(chat.last)
    assert list(found) == [f"Keep #{n}" for n in (2, 3, 4, 5, 1)]
    assert "contradict #3" in found["Keep #2"] and "same as #4" in found["Keep #5"] and "confirmed" in found["Keep #1"]
    assert [button.label for button in review.items[0].buttons] == ["Keep #2", "Update #2", "Forget #2"]
    for label in ("Keep #1", "Forget #2", "Keep #4"):
        await chat.press(review, label)
    await chat.ask("!memory review")
    assert not chat.last.items


async def test_admins_get_it_once_a_quarter_even_with_no_profile(chat):
    chat.platform.people["alice"] = Person("memory", "alice", "alice", is_admin=True)
    for person in ("alice", "bob"):
        await chat.ask(f"!remember {person} likes the big room", by=person)
    await chat.ask("!profile add uses vim", by="bob")
    for days in (0, 96, 1):
        await chat.tick(days=days)
    assert posted(chat, "Memory review").place.channel == "dm-alice"
