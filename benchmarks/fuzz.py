"""Fuzzes Baton's own parsers with atheris, which must be installed: `pip install atheris`.

python -m benchmarks.fuzz [--seconds 180] [TARGET...]

Each target states what must hold for any text. A text that breaks it is printed, and belongs in a test.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import UTC
from pathlib import Path
from zoneinfo import ZoneInfo

NOW = 1.8e9
OURS = ["bot.commands", "bot.text", "bot.prompt.citations", "bot.features.skills", "bot.features.watches"]
OURS += ["storage.credentials", "storage.files"]


def commands():
    from bot.commands.arguments import read_arguments
    from bot.commands.parsing import number, split, typed_command
    from bot.commands.registry import ChatCommand
    from bot.features.memory.commands import MemoryChanges
    from bot.features.schedules.commands import ScheduleCommands
    from bot.features.skills.command import SkillCommand
    from bot.features.tracking.corrections import ItemCorrections
    from bot.features.watches.commands import WatchCommands

    holders = MemoryChanges, ScheduleCommands, SkillCommand, ItemCorrections, WatchCommands
    actions = [value for holder in holders for value in vars(holder).values() if isinstance(value, ChatCommand)]

    def check(text):
        line = typed_command(text, {"schedule", "item"}) or text
        rest = split(line)[1]
        assert 0 <= (number(rest) or 0) < 2**63
        for action in actions:
            for value in (read_arguments(action.arguments, rest) or {}).values():
                for part in value if isinstance(value, list) else [value]:
                    assert isinstance(part, str) or 0 <= part < 2**63

    return check, ["!schedule at 9:30: a: b", "`/baton item #3 due friday`", "!forget 1, 2 and #3", '!watch "a"']


def times():
    from bot.errors import UsageError
    from bot.text.recurrence import next_runs, shown
    from bot.text.time_phrases import read_when

    def check(text):
        with suppress(UsageError):
            rule, due = read_when(text, ZoneInfo("America/New_York"), NOW)
            runs = next_runs(rule, due, 3)
            assert due > NOW and runs == sorted(set(runs)) and all(shown(run, rule) for run in runs)

    return check, [
        "every other sunday at 9:30pm starting jan 31 until 2028-02-29",
        "last working day of every 3 months",
        "every 2 years on feb 28 at noon Europe/Lisbon",
        "monthly on the 1st and last",
        "2027-03-05T14:30:00.5+01:00",
        "every 1.5 hours and 2 min from tomorrow",
        "in 3 days at 8 in the evening",
        "*/30 9-17 l 1,2 mon#2",
    ]


def lists():
    from storage.files.listfile import ListFile, ListItem, normalise

    def check(text):
        before, _, added = text.partition("\1")
        before = before.replace("\0", "")  # a short file with a few NULs is read as UTF-16
        file = ListFile(before.encode(), "Memory")
        count = len(file.lines)
        assert file.to_bytes() == before.encode()
        if normalise(added):
            file.append(ListItem(added, 987_654_321, "bob, 2026-12-25"))
            after = ListFile(file.to_bytes(), "Memory").lines
            assert len(after) == count + 1
            assert [line.text for line in after if line.id == 987_654_321] == [normalise(added)]

    return check, [
        "# Memory\n\n- one (bob, 2026-12-25) <!-- 7 -->\n  more\n1. two\n```\n- no\n```\n\1a\n- b <!-- c -->"
    ]


def citations():
    from bot.prompt.citations import SourcedMessage, cited_in, with_links, without_references
    from storage.conversation.messages import StoredMessage

    link = "https://chat.invalid/general/1"
    message = StoredMessage("T", "C", "", "1", "bob", "Bob", "words", NOW, id=1)
    given = {1: SourcedMessage(message, "#general", link)}

    def check(text):
        cited = cited_in(text)
        assert not cited_in(without_references(text))
        if link not in text:
            assert (link in with_links(text, given, UTC)) == (1 in cited)

    return check, ['It is 5 [m1], or [ref="m2"; m1](https://a.example/b). `rows[m1]`\n```\n[m1]\n```\n[m']


def credentials():
    from storage.credentials import MASK, credential_in, masked

    token = "xoxb-" + "1234567890-abcdefghij"

    def check(text):
        once = masked(text)
        assert masked(once) == once
        assert once == text or (MASK in once and credential_in(once))
        assert not masked(f"{text} {token} ").endswith(f"{token} ")

    return check, [
        "the password for db is now: `hunter2x!` and token=Ab3dEf9hIjK1mN0pQr",
        "パスワードは「hunter2x」です token=Ab3dEf9hIjK1mN0pQr🙂 Passwort ist Grüße2024",
        "postgres://bob:s3cr3tpw@db login: bob / Tr0ub4dor Bearer abcdefghijklmnop1234",
        "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY----- AKIAABCDEFGHIJKLMNOP",
    ]


def skills():
    from bot.features.skills.skill_file import UnreadableSkill, parse, slug

    def check(text):
        with suppress(UnreadableSkill):
            says = parse(text, "folder")
            assert says.description and slug(says.name) and not {*"./\\"} & {*slug(says.name)}
            (says.name + says.description + says.body).encode()

    return check, ['---\nname: "a\\u00e9"\ndescription: >-\n  b\ndisable-model-invocation: true\n---\n# c\n\nd']


TARGETS = {target.__name__: target for target in (commands, times, lists, citations, credentials, skills)}


def fuzz(name, seconds, folder):
    import atheris

    with atheris.instrument_imports(include=OURS):
        check, seeds = TARGETS[name]()
    for number, seed in enumerate(seeds):
        Path(folder, f"seed{number}").write_text(seed)

    def check_bytes(data):
        text = data.decode(errors="ignore")
        try:
            check(text)
        except Exception as error:
            print(f"FOUND {text!r}: {error!r}", file=sys.stderr)
            raise

    limits = [f"-max_total_time={seconds}", "-max_len=200", "-timeout=5", f"-artifact_prefix={folder}/"]
    atheris.Setup([name, folder, *limits], check_bytes)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=180, help="for each target")
    parser.add_argument("--corpus", help="run one target in this process, with its inputs in this folder")
    options = parser.parse_args()
    if not set(options.targets) <= TARGETS.keys():
        parser.error(f"the targets are {', '.join(TARGETS)}")
    if options.corpus:
        fuzz(options.targets[0], options.seconds, options.corpus)
    failures = 0
    for name in options.targets or TARGETS:
        with tempfile.TemporaryDirectory() as folder:  # libFuzzer ends its process, so each target has its own
            arguments = [name, f"--seconds={options.seconds}", f"--corpus={folder}"]
            command = [sys.executable, "-m", "benchmarks.fuzz", *arguments]
            run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        lines = run.stderr.splitlines()
        told = [line for line in lines if line.startswith(("FOUND", "Done", "Base64"))] or lines[-5:]
        print(f"{name}:", *told, flush=True)
        failures += bool(run.returncode)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
