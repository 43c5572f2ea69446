"""How often Python looks for garbage. By default that takes a fifth of a launch, and interrupts every turn."""

import gc


def collect_seldom() -> None:
    gc.set_threshold(20_000)  # loading an SDK, or a turn, makes thousands of objects and almost no cycles


def collect_for_batches() -> None:
    gc.set_threshold(50_000)  # a batch holds many objects and no cycles, and looking for some costs a tenth


def hold_for_launch() -> None:
    gc.set_threshold(1_000_000)  # not off, since a launch may spend minutes fetching a model


def resume_after_launch() -> None:
    gc.freeze()  # or every full collection walks the SDKs' classes again
    collect_seldom()
