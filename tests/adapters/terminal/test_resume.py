from adapters.terminal.pipes import Pipes
from adapters.terminal.platform import TerminalPlatform
from storage.conversation.threads import Thread
from storage.database import open_database
from tests.adapters.terminal.fake_core import FakeCore


async def test_a_listed_thread_is_reopened_and_another_workspaces_is_not(tmp_path, monkeypatch, capsys):
    core = FakeCore(platform := TerminalPlatform("echo", tmp_path, Pipes()))
    (source := tmp_path / "input").write_text("/resume @thread:1\n/resume 2\n/resume x\ngo on")
    async with open_database(tmp_path / "baton.db") as db:
        async with db.write() as tx:
            for workspace in (platform.place.workspace, "T1"):
                await tx.threads.add(Thread(workspace, platform.place.channel, workspace, "Ports", "", 0, 0))
        with source.open() as stdin:
            monkeypatch.setattr("sys.stdin", stdin)
            await core.chat(tmp_path, db.read.threads)
    output = capsys.readouterr().out
    assert "Back in “Ports”" in output and output.count("no such thread") == 2
    assert [event.place.thread for event in core.events] == [platform.place.workspace]
