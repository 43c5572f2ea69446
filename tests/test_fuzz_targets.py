"""The fuzzer is too slow for CI, so its targets are tried here on their seeds."""

import pytest

from benchmarks.fuzz import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_holds_for_its_seeds_and_their_beginnings(name):
    check, seeds = TARGETS[name]()
    assert seeds
    for seed in seeds:
        for length in range(len(seed) + 1):
            check(seed[:length])
