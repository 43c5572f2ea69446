import asyncio
import socket
import sqlite3
from contextlib import closing

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from adapters.cli.monitoring import monitoring
from bot.errors import SetupError
from bot.settings import Settings
from tests.standins.scripted import Fails, Stalls
from tests.worlds.base import until


def monitored(team, port=0):
    return monitoring(Settings(home=team.home, metrics_port=port), team.db, [team.world.platform])


async def get(address):
    async with aiohttp.request("GET", address) as response:
        return response.status, await response.text()


def total(text, name, **labels):
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return sum(each.value for each in samples if each.name == name and each.labels.items() >= labels.items())


async def test_figures_follow_the_work_and_name_nobody(slack):
    await slack.ask("before monitoring began")
    before = len(slack.model.requests)
    async with monitored(slack) as address:
        slack.model.script += ["Fine.", Fails(401, "authentication_error"), stall := Stalls("So", " far.")]
        await slack.ask("zebra")
        await slack.ask("zebra again")
        await slack.world.say("a slow zebra", mention=True)
        await until(lambda: not slack.model.script)
        _, during = await get(f"{address}/metrics")
        stall.go.set()
        await slack.settled()
        await get(f"{address}/metrics")
        _, after = await get(f"{address}/metrics")
    assert total(during, "baton_queue_depth", queue="inbox") >= 1 and total(during, "baton_queue_oldest_seconds") > 0
    assert total(after, "baton_queue_depth") == 0 and total(after, "baton_database_up") == 1
    assert [total(after, "baton_turns_last_hour", outcome=each) for each in ("answered", "failed")] == [3, 1]
    assert total(after, "baton_model_calls_total") == len(slack.model.requests) - before
    assert total(after, "baton_model_dollars_total") > 0 and total(after, "baton_model_tokens_total", kind="output") > 0
    assert not any(word in after for word in ("zebra", "alice", "UALICE", '"C1"'))


async def test_health_names_a_locked_database_and_a_lost_platform(slack):
    async with monitored(slack) as address:
        await until(lambda: slack.world.platform.is_connected)
        with closing(sqlite3.connect(slack.home / "baton.db", check_same_thread=False)) as other:
            await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
            status, reason = await get(f"{address}/healthz")
        assert status == 503 and "the database does not answer" in reason
        assert await get(f"{address}/healthz") == (200, "ok\n")
        await slack.world.stop()
        assert await get(f"{address}/healthz") == (503, "slack is not connected\n")


async def test_a_busy_port_names_its_setting(slack):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SetupError, match=r"in use.*METRICS_PORT"):
        async with monitored(slack, taken.getsockname()[1]):
            pass
