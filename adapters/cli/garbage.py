"""How often Python looks for garbage. By default that takes a fifth of a launch, and interrupts every turn."""

import gc


def collect_seldom() -> None:
    gc.set_threshold(20_000)  # loading an SDK, or a turn, makes thousands of objects and almost no cycles


def hold_for_launch() -> None:
    gc.set_threshold(1_000_000)  # not off, since a launch may spend minutes fetching a model


def resume_after_launch() -> None:
    gc.freeze()  # or every full collection walks the SDKs' classes again
    collect_seldom()
