import subprocess
import sys

HEAVY = {"anthropic", "discord", "mcp", "numpy", "openai", "slack_bolt", "slack_sdk", "sqlalchemy"}


def test_help_imports_no_heavy_library():
    python = sys.executable, "-X", "importtime", "-c", "from adapters.cli.main import main; main()"
    done = subprocess.run([*python, "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "Usage" in done.stdout
    assert "cyclopts" in imported and not imported & HEAVY
