from pathlib import Path

import pytest
from pydantic import ValidationError

from bot.settings import Settings


@pytest.mark.parametrize("url", ["sqlite://baton.db", "sqlite:///", "postgresql://", "mysql://db/baton"])
def test_a_database_url_that_names_no_database_is_refused(url):
    with pytest.raises(ValidationError, match="it must look like"):
        Settings(database_url=url)


def test_a_sqlite_url_names_its_file():
    assert Settings(database_url="sqlite:////data/baton.db").database == Path("/data/baton.db")
