"""The pages lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
README, DOCS = ROOT / "README.md", sorted((ROOT / "docs").glob("*.md"))
each_page = pytest.mark.parametrize("page", [README, *DOCS], ids=lambda page: page.name)


def links(page):
    """The file and the anchor of each relative link."""
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_every_relative_link_resolves(page):
    broken = [(to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))]
    assert not broken


@each_page
def test_every_source_path_exists(page):
    paths = re.findall(r"`((?:adapters|benchmarks|bot|deploy|storage|tests)/[\w./-]*)`", page.read_text())
    assert not [path for path in paths if not (ROOT / path).exists()]


def test_the_readme_lists_every_page():
    assert set(DOCS) <= {to for to, _ in links(README)}


def test_the_program_that_adds_a_tool_runs(tmp_path):
    program, *fragments = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL)
    for fragment in fragments:
        exec(fragment, {"__name__": "example"})
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == ["Marta"], done.stderr
