"""SKILL.md as people write it, and skills' folders in backups, exports and the doctor's report."""

import random
from datetime import UTC, datetime

import pytest
import yaml

from adapters.cli.doctor.tools import checks
from bot.features.memory.files.documents import sync_documents
from bot.features.skills.library import skills_in
from bot.features.skills.skill_file import parse, render, slug
from bot.maintenance.backup import pack, unpack
from bot.maintenance.export import copy_skills
from bot.settings import Settings
from storage.database import open_database
from storage.files.layout import DOCUMENTS, is_among

ABOUT = "Use when: C# build #4 fails. Résumé première"
CLEAN = f"---\nname: Fix Build\ndescription: {ABOUT}\n---\n\n1. Retry\n\n---\n2. Ask\n"


def put(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data.encode() if isinstance(data, str) else data)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "\n<!-- MIT -->\n" + CLEAN.replace("---\n", "--- \n", 2),
        CLEAN.replace("name: Fix Build", "Name:\t'Fix Build'\n# a comment\nx-own: [unclosed\nmeta:\n  name: other"),
        CLEAN.replace(ABOUT, ">-\n  " + ABOUT.replace(". ", ".\n  ")),
        CLEAN.replace(ABOUT, "\n  " + ABOUT),
        CLEAN.replace(ABOUT, '"' + ABOUT.replace("é", "\\u00e9") + '"  # why'),
    ],
)
def test_a_skill_reads_the_same_however_it_was_saved(tmp_path, data):
    put(tmp_path, {"folder/skill.md": data})
    [skill] = skills_in(tmp_path, None)
    assert (skill.key, skill.says.description, skill.says.body) == ("fix-build", ABOUT, "1. Retry\n\n---\n2. Ask")


def test_missing_fields_come_from_the_folder_and_the_first_paragraph():
    says = parse("# Deploys\n\nHow we ship.\n\n1. Tag", "deploy")
    assert (says.name, says.description) == ("deploy", "How we ship.")


def test_what_baton_writes_is_strict_yaml_and_reads_back_the_same():
    rng = random.Random(1)
    for _ in range(300):
        words = rng.choices([*"'\"#:>|-[{&*\\é長", "---", "\n", " ", "name: x", "yes"], k=rng.randint(1, 6))
        name, about = slug("../" + "".join(words)) or "007", " ".join("".join(words).split()) or "a"
        text = render(name, about, "---\nbody", "0123", "https://chat.invalid/a?b=#c")
        says, strict = parse(text, "folder"), yaml.safe_load(text.split("\n---\n")[0])
        assert (says.name, says.description, says.body, says.source_channel) == (name, about, "---\nbody", "0123")
        assert (strict["name"], strict["description"]) == (name, about) and not {*"./"} & {*name}


async def test_the_doctor_names_each_skill_that_cannot_be_read(tmp_path):
    bad = {"open/SKILL.md": "---\nname: a", "empty/SKILL.md": "", "none/notes.md": "a", "SKILL.md": CLEAN}
    put(tmp_path / "skills", bad | {"good/SKILL.md": CLEAN, "twin/SKILL.md": CLEAN, "README.md": "a"})
    put(tmp_path, {"T1/channels/C1/skills/big/SKILL.md": "a" * 500_001})
    first, *lines = (await checks(Settings(home=tmp_path))["Skills"]).text.splitlines()
    causes = ["folder of its own", "no description", "no SKILL.md", "not closed", "same name", "larger than"]
    assert first.endswith(": 1.") and all(cause in line for cause, line in zip(causes, lines, strict=True))


async def test_skills_are_backed_up_exported_and_shared_without_hidden_or_outside_files(tmp_path):
    home, kept = tmp_path / "home", ["T1/channels/C1/skills/c/SKILL.md", "T1/skills/b/SKILL.md", "skills/a/x/y/z.py"]
    put(home, dict.fromkeys([*kept, "skills/a/.env", "skills/.git/config", "config.toml"], CLEAN))
    (home / "skills/a/link").symlink_to(home / "config.toml")

    def files(root):
        return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())

    async with open_database(home / "baton.db") as db:
        await sync_documents(home, db, {})
        await sync_documents(tmp_path / "other", db, {})
        assert await copy_skills(db.read, tmp_path / "unmirrored", tmp_path / "export") == 2
    pack(home, home / "baton.db", tmp_path / "backup.zip", datetime.now(UTC))
    unpack(tmp_path / "backup.zip", (tmp_path / "restored").mkdir() or tmp_path / "restored")
    assert files(tmp_path / "other") == files(tmp_path / "export") == kept
    assert set(files(tmp_path / "restored")) == {*kept, "baton.db"}
    assert not any(is_among(name, DOCUMENTS) for name in ("skills/a/../../config.toml", "skills/a", "/skills/a/b"))


def test_a_description_of_only_spaces_gives_way_to_the_first_paragraph():
    assert parse('---\ndescription:"\n"\n---\n# Title\n\nOrders glaze.', "folder").description == "Orders glaze."
