import pytest

from adapters.cli.logs import MASK, masked, secrets_of
from adapters.cli.serving import serve
from bot.errors import SetupError
from bot.settings import Settings


@pytest.mark.parametrize("url", ["postgresql://me:top%40secret@db/baton", "postgresql:///baton?password=top%40secret"])
def test_the_databases_password_is_masked(url):
    assert masked("top@secret top%40secret", secrets_of(Settings(database_url=url))) == f"{MASK} {MASK}"


@pytest.mark.parametrize("listens", [True, False])
async def test_half_a_baton_needs_postgresql(listens, tmp_path):
    with pytest.raises(SetupError, match="needs PostgreSQL"):
        await serve(Settings(home=tmp_path), listens=listens, works=not listens)
