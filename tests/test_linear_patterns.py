"""Every regular expression in the source, on texts made to be slow for it: time must grow no faster than the text."""

import ast
import importlib
import random
import re
import time
from functools import partial
from pathlib import Path
from re import _parser

import pytest

ROOT = Path(__file__).parent.parent
FACTOR, WORST_GROWTH = 4, 9  # on a text four times as long, a quadratic pattern takes 16 times as long
LONG_ENOUGH = 1_024
PLAIN_SECONDS = 0.04  # where the texts stop growing; the verdict rests on the ratio alone
NOT_PEOPLES_TEXT = "adapters.cli.logs._PASSWORD", "bot.features.insights.output.charts"  # a setting, and our own SVG
ANCHORED = {"match", "fullmatch"}
FILLERS = [" ", "\n", "a", "1", "a ", "a.", "a-", "a/"]
ATTEMPTS = 30  # random texts for each pattern, beside those of one character


def patterns_in_source():
    """By where each is written: those that a module compiles, and literals that are given to a function of `re`."""
    files = [path for top in ("adapters", "bot", "storage") for path in sorted((ROOT / top).rglob("*.py"))]
    trees = {path: ast.parse(text) for path in files if "\nimport re\n" in (text := path.read_text())}
    everything = "\n".join(path.read_text() for path in files)
    for path, tree in trees.items():
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Attribute(ast.Name("re"), how), [ast.Constant(str(text)), *_], keywords):
                    if how not in ("compile", "escape"):
                        flags = sum(eval(ast.unparse(each.value)) for each in keywords if each.arg == "flags")
                        yield f"{name}:{node.lineno}", re.compile(text, flags), how in ANCHORED
        if "re.compile" in (source := path.read_text()):
            for variable, value in vars(importlib.import_module(name)).items():
                if compiled_in(value) and re.search(rf"^(\w+, )*{variable}\b.* = ", source, re.MULTILINE):
                    scope = source if variable.startswith("_") else everything
                    uses = set(re.findall(rf"{variable}\.(\w+)", scope)) - {"pattern"}
                    for number, pattern in enumerate(compiled_in(value)):
                        yield f"{name}.{variable}#{number}", pattern, bool(uses) and uses <= ANCHORED


def compiled_in(value):
    if isinstance(value, re.Pattern):
        return [value]
    values = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, tuple | list) else []
    return [pattern for each in values for pattern in compiled_in(each)]


def pieces_of(tree):
    """The runs of characters that a pattern names."""
    run = ""
    for node in tree:
        if isinstance(node, tuple) and node and node[0] is _parser.LITERAL:
            yield chr(node[1])
            run += chr(node[1])
            continue
        yield run
        run = ""
        if isinstance(node, tuple | list | _parser.SubPattern):
            yield from pieces_of(node)
    yield run


def slow_texts(pattern, rng):
    """A start, and a stretch that is repeated."""
    pieces = sorted(set(pieces_of(_parser.parse(pattern.pattern, pattern.flags))) - {""})
    marks = [piece for piece in pieces if not piece.isalnum()]
    yield from (("", unit) for unit in [*FILLERS, *marks])
    yield from ((mark, filler) for mark in marks for filler in (" ", "a"))
    yield from (("", mark + filler) for mark in marks for filler in (" ", "a"))
    for _ in range(ATTEMPTS):
        start, unit = (rng.choices([*pieces, *marks, *FILLERS], k=rng.randint(low, 3)) for low in (0, 1))
        yield "".join(start), "".join(unit)


def cost(pattern, is_anchored, start, unit, length, runs):
    """This thread's processor time, which other work on the machine hardly moves."""
    text, times = start + unit * (length // len(unit)) + "\0", []
    text = text.encode(errors="replace") if isinstance(pattern.pattern, bytes) else text
    for _ in range(runs):
        began = time.thread_time()
        pattern.fullmatch(text) if is_anchored else pattern.findall(text)
        times.append(time.thread_time() - began)
    return max(min(times), 1e-6)


def grows_too_fast(measure):
    """Longer and longer texts, until growth is linear or one takes so long that noise cannot explain it."""
    length, before = 64, measure(16, 1)
    while (now := measure(length, 1)) < PLAIN_SECONDS:
        if length >= LONG_ENOUGH and now < WORST_GROWTH * before:
            return False
        length, before = length * FACTOR, now
    return measure(length, 2) > WORST_GROWTH * measure(length // FACTOR, 3)


def too_slow(pattern, is_anchored, seed=1):
    texts = dict.fromkeys(slow_texts(pattern, random.Random(seed)))
    return next((text for text in texts if grows_too_fast(partial(cost, pattern, is_anchored, *text))), None)


def test_every_pattern_is_linear():
    found = [each for each in patterns_in_source() if not each[0].startswith(NOT_PEOPLES_TEXT)]
    assert len(found) > 80
    slow = {name: text for name, pattern, is_anchored in found if (text := too_slow(pattern, is_anchored))}
    assert not slow, "\n".join(f"{name}: {start!r} + {unit!r} * n" for name, (start, unit) in slow.items())


@pytest.mark.parametrize("pattern", [r" +$", r"\[[^]]*\]\(", r"<!--.*?-->", r"\w+@"])
def test_a_quadratic_pattern_is_caught(pattern):
    assert too_slow(re.compile(pattern), is_anchored=False)
