"""Search by meaning on the command line, which waits for the vectors with a progress bar."""

import sys

from rich.console import Console
from rich.progress import Progress

from adapters.terminal.text import inert
from bot.model.names import may_be_local, named_models
from bot.retrieval.meaning.embedders import embedder_of
from bot.retrieval.meaning.model_files import ModelTrouble
from bot.retrieval.meaning.service import Meaning
from bot.settings import Settings
from storage.database import Database
from storage.places import Place

LONG_WAIT = 20_000  # texts; a few minutes' work


async def ready_meaning(settings: Settings, db: Database) -> Meaning | None:
    """Load the model and embed every text that waits. None if search must go by words, and then it says why."""
    if not settings.semantic:
        return None
    embedder = embedder_of(settings)
    # Only a serving Baton can look up which channels the local models serve.
    if embedder.is_hosted and await _has_local_models(settings, db):
        _say("Search goes by words here, since the embedding model is hosted and some channels' models may be local.")
        return None
    meaning = Meaning(db, embedder, _is_never_local)
    console = Console(stderr=True)
    try:
        with Progress(console=console, redirect_stdout=False, transient=True, disable=not console.is_terminal) as bar:
            download = bar.add_task(f"Downloading {embedder.name}", total=100, visible=False)
            await meaning.load(lambda percent: bar.update(download, completed=percent, visible=True))
            bar.remove_task(download)
            waiting = await db.read.index_queue.without_vectors()
            if waiting > LONG_WAIT:
                _say(f"{waiting:,} texts wait for their vectors. If you stop this, `baton run` goes on with them.")
            indexing = bar.add_task(f"Indexing the meaning of {waiting:,} texts", total=waiting, visible=bool(waiting))
            await meaning.embed_waiting(lambda count: bar.advance(indexing, count))
    except ModelTrouble as trouble:
        _say(f"Search goes by words alone: {trouble}.")
        return None
    return meaning


async def _has_local_models(settings: Settings, db: Database) -> bool:
    named = named_models(settings)
    # A model that an admin chose may have left the settings since.
    chosen = set((await db.read.model_choices.by_channel()).values())
    return any(may_be_local(settings, name) for name in named) or not chosen <= set(map(str, named))


async def _is_never_local(place: Place) -> bool:
    return False


def _say(text: str) -> None:
    print(inert(text), file=sys.stderr)
