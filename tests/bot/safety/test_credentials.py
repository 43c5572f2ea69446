"""A pasted credential reaches no table, no file and no model."""

import random
import sqlite3
from contextlib import closing

import pytest

from storage.conversation.approvals import Approval
from storage.credentials import MASK, masked
from tests.storage.dumps import holding

TOKEN = "xoxb-2914837465-zqAbCdEfGhIjKlMnOp"
SECRETS = [
    (f"use {TOKEN} for now", TOKEN),
    ("the admin password is zqHunter22, keep it safe", "zqHunter22"),
    ("postgres://app:zqS3cretpw@db.example.org/shop", "zqS3cretpw"),
    ('The passphrase is "zq correct horse"', "zq correct horse"),
    ("curl -H 'Authorization: Bearer zq0123456789abcdefXYZ' example.org", "zq0123456789abcdefXYZ"),
    ("-----BEGIN RSA PRIVATE KEY-----\nzqMIIEow\nAAAA\n-----END RSA PRIVATE KEY-----", "zqMIIEow"),
]
HARMLESS = [
    "The password is on the card at the desk.",
    "The password is expired",
    "Reverted in 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "Order 550e8400-e29b-41d4-a716-446655440000 has the key fob",
    "Set password=$DB_PASSWORD in the shell",
    "Das Passwort ist unverändert",
    "パスワードは1Passwordにあります",
    "パスワードはGitHubの設定で変えます",
    "パスワードは2024年4月に変えた",
    "パスワードは毎年4月に変える",
]


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_only_the_secret_is_masked(text, secret):
    assert secret not in masked(text) and masked(text).count(MASK) == 1


@pytest.mark.parametrize(
    ("text", "once"),
    [
        ("token=b3Npptoken=` 3NppQtoken=`", f"token=b3Npptoken=`{MASK}`"),
        ("login: bob / a1;token=a/2dEf9hIjK1m", f"login: bob / a1;token={MASK}"),
    ],
)
def test_a_mask_does_not_make_a_secret_of_the_word_before_it(text, once):
    assert masked(text) == once == masked(once)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("パスワードはhunter2xです。明日変えます", "hunter2x"),
        ("パスワードは「hunter2x」です", "hunter2x"),
        ("密码是12345678,别告诉别人", "12345678"),
        ("token=Ab3dEf9hIjK1mN0pQrを使って", "Ab3dEf9hIjK1mN0pQr"),
        ("ヘッダーはBearer Ab3dEf9hIjK1mN0pQrです", "Ab3dEf9hIjK1mN0pQr"),
        ("the password is hunter2x🙂", "hunter2x"),
        ("password: hunter2x—keep it safe", "hunter2x"),
        ("Das Passwort ist Grüße2024, bitte merken", "Grüße2024"),
        ("пароль: Привет2024", "Привет2024"),
    ],
)
def test_a_secret_is_masked_in_or_next_to_any_script(text, secret):
    assert masked(text) == text.replace(secret, MASK) == masked(masked(text))


def test_what_a_mask_makes_recognisable_is_masked_at_once():
    once = masked("password=Z!q://bob:ü@db")
    assert "Z!q" not in once and masked(once) == once


def test_a_mask_does_not_shield_the_secret_before_it():
    assert "zqHunter22" not in masked(f"password=zqHunter22&token={MASK}")


def test_minified_json_loses_each_secret_and_nothing_else():
    text = '{"password":"zqfirst","token":"zq0123456789abcdef","user":"ann"}'
    assert masked(text) == f'{{"password":"{MASK}","token":"{MASK}","user":"ann"}}'


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_a_password_and_ids_stay(text):
    assert masked(text) == text


@pytest.mark.parametrize("seed", range(30))
def test_among_other_lines_each_secret_goes_and_masking_again_changes_nothing(seed):
    rng = random.Random(seed)
    secrets, harmless = rng.sample(SECRETS, 3), rng.sample(HARMLESS, 2)
    lines = [text for text, _ in secrets] + harmless
    rng.shuffle(lines)
    once = masked("\n".join(lines))
    assert "zq" not in once and all(line in once for line in harmless) and masked(once) == once


async def test_a_pasted_token_is_masked_and_only_its_author_is_told(team):
    said = await team.say(f"The deploy bot runs with {TOKEN} since Monday.", by="bob")
    [notice] = team.posts("🔑")
    assert notice.only_for == "bob" or notice.place.channel != said.place.channel  # Discord sends a DM
    await team.ask("What does the deploy bot run with?")
    assert MASK in team.model.prompt and TOKEN not in team.model.prompt and not holding(team.home, TOKEN)


async def test_a_token_in_an_edit_or_a_file_is_masked(team):
    said = await team.say("The deploy bot runs with a token.")
    await team.edit(said, f"The deploy bot runs with {TOKEN}.")
    await team.ask("Is this file right?", files={"env.txt": f"REGION=zqnorth\nSLACK={TOKEN}\n".encode()})
    assert "zqnorth" in team.model.prompt and TOKEN not in team.model.prompt and not holding(team.home, TOKEN)


async def test_what_an_earlier_release_stored_stays_is_masked_when_read_and_can_be_removed(slack, baton):
    await slack.say("The deploy bot runs with PLACEHOLDER since Monday.")
    with closing(sqlite3.connect(slack.home / "baton.db")) as connection, connection:
        connection.execute("UPDATE messages SET text = replace(text, 'PLACEHOLDER', ?)", [TOKEN])
    await slack.ask("What does the deploy bot run with?")
    assert MASK in slack.model.prompt and TOKEN not in slack.model.prompt and "messages" in holding(slack.home, TOKEN)
    assert "token or key: 1. " in (await baton("doctor")).stdout
    assert "from 1 messages" in (await baton("remove-secrets")).stdout
    assert not holding(slack.home, TOKEN) and holding(slack.home, "since Monday")


async def test_an_earlier_releases_approvals_lose_their_credentials(slack, baton):
    arguments = {"url": "https://example.org", "headers": [{"value": TOKEN}], "tries": 2}
    approval = Approval(1, 1, "call", "UALICE", "fetch", arguments, budget=1_000, time=0)
    async with slack.db.write() as tx:
        await tx.approvals.add(approval)
    assert "approvals" in holding(slack.home, TOKEN)
    await baton("remove-secrets")
    assert not holding(slack.home, TOKEN)
    assert (await slack.db.read.approvals.get(approval.id)).arguments == arguments | {"headers": [{"value": MASK}]}


async def test_an_earlier_releases_tasks_and_watches_are_masked_when_read_and_can_be_removed(slack, baton):
    await slack.command("schedule in 2 hours: renew PLACEHOLDER")
    await slack.command('watch "PLACEHOLDER"')
    with closing(sqlite3.connect(slack.home / "baton.db")) as connection, connection:
        connection.execute("UPDATE schedules SET task = replace(task, 'PLACEHOLDER', ?)", [TOKEN])
        connection.execute("UPDATE watches SET text = replace(text, 'PLACEHOLDER', ?)", [TOKEN])
    assert {"schedules", "watches"} <= holding(slack.home, TOKEN)
    for command in ("schedule", "watch"):
        listed = (await slack.command(command)).text
        assert "secret removed" in listed and TOKEN not in listed
    await baton("remove-secrets")
    assert not holding(slack.home, TOKEN)
