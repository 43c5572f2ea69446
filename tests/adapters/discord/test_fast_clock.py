"""A post that a fast clock dated is still found after a crash."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from bot.platform import Post
from tests.adapters.discord.test_wire import GENERAL, connect, standin  # noqa: F401

AHEAD = 600


@pytest.mark.parametrize("is_still_fast", [True, False])
async def test_it_is_found_whether_or_not_the_clock_was_put_back(connect, monkeypatch, is_still_fast):  # noqa: F811
    post = Post(GENERAL, "Standup in five minutes", "key-1", time=time.time() + AHEAD)
    sent = await (await connect()).send(post)
    if is_still_fast:
        fast = SimpleNamespace(time=lambda: time.time() + AHEAD)
        monkeypatch.setattr("adapters.discord.outgoing.server_clock.time", fast)
    restarted = await connect()
    assert await restarted.find(replace(post, text="Another post")) is None
    assert await restarted.find(post) == sent
