import asyncio
import os
import subprocess
import sys

import pytest


@pytest.fixture
def baton(tmp_path):
    """Runs the real command in an empty folder, with none of this environment's settings."""
    foreign = ("BATON_", "SLACK_", "DISCORD_", "ANTHROPIC_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}

    async def run(*arguments, stdin="", **env):
        command = [sys.executable, "-c", "from adapters.cli.main import main; main()", *map(str, arguments)]
        env = {**clean, "BATON_HOME": str(tmp_path / "home"), **env}
        return await asyncio.to_thread(
            subprocess.run, command, input=stdin, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=100
        )

    return run
