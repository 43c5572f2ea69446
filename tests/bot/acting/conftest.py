from tests.bot.actions.conftest import act, posted  # noqa: F401
