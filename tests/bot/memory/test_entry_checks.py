"""What memory makes of a text by rule: credentials, duplicates and short forms."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.features.memory.shortening import extract, is_faithful
from storage.credentials import credential_in
from storage.memory.fingerprints import fingerprint

RANDOM = "a1B2c3D4" * 5


@pytest.mark.parametrize(
    "text",
    [
        *(f"use {prefix}{RANDOM} for it" for prefix in ("ghp_", "sk-ant-api03-", "sk-proj-", "xoxb-12-", "AIza")),
        "AKIA" + "ABCD2345" * 2,
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        "postgres://app:s3cret@db.example/app",
        "the password is hunter2, by the way",
        "The wifi password is swordfish.",
        "the password for the staging db is `correct horse`",
        "DB_PASSWORD=Tr0ub4dor",
        "DB_PASS=hunter22x",
        "creds are admin:Sup3rS3cret",
        "staging login: admin / Tr0ub4dor",
        "xoxb-" + "abcdefgh" * 3,
        f'"api_key": "{RANDOM}"',
        f"Authorization: Bearer {RANDOM}",
    ],
)
def test_credentials(text):
    assert credential_in(text)


@pytest.mark.parametrize(
    "text",
    [
        "fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
        "tenant 123e4567-e89b-12d3-a456-426614174000",
        "the password is in the vault",
        "the password is rotated.",
        "the password is kept by bob",
        "password: see 1Password",
        "proxy_pass: backend, and the login is https://auth0.example/v2",
        "credentials: vault:team/db2, or xoxb-your-token-goes-right-here",
        "DB_PASSWORD=$SECRET and postgres://app:${PASSWORD}@db/app",
        "the token is valid for 24 hours, and max_token: 4000",
        "https://example.com:8443/a@b and ssh://git@example.com:22",
        "we use sk-learn-compatible-estimators-everywhere",
    ],
)
def test_no_credentials(text):
    assert not credential_in(text)


def test_only_case_spacing_and_punctuation_are_ignored():
    assert fingerprint("Don’t  deploy on Friday!") == fingerprint("dont deploy, on friday")
    different = ["use C", "use C#", "use C++", "at 1.5", "at 15", "at -15", "x > 3", "x < 3", "👍", "👎", "?", "!"]
    assert len({*map(fingerprint, different)}) == len(different)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(min_size=1).filter(str.strip), st.integers(1, 300))
def test_a_short_form_is_short(text, times):
    assert 0 < len(extract(text * times)) <= 620


def test_a_rewording_may_neither_lose_nor_invent_an_identifier():
    original = "We talked at length. The cache lives in /srv/cache and holds 40 GB. " + "It was a long call. " * 40
    assert is_faithful("The cache lives in /srv/cache and holds 40 GB.", original)
    assert not is_faithful("The cache lives in /srv/cache.", original)
    assert not is_faithful("The cache lives in /srv/cache and holds 40 GB, 12 long.", original)
