"""Going on in a new thread, asked for in plain words."""

from tests.standins.scripted import Calls


async def test_the_new_thread_takes_a_fresh_handoff_along(team):
    root = await team.ask("Plan the move to kiln NV-90")
    team.model.script += [Calls("command", {"line": "handoff continue"})]
    await team.ask("continue this in a new thread", root)
    assert team.posts("@handoff:") and team.last.place != root.place
    assert "NV-90" in team.model.prompt
