"""The first step of `baton init`: choosing a model, and trying it with one tool call."""

import asyncio
from contextlib import aclosing

from pydantic import ValidationError

from adapters.cli.doctor.address import is_dead_end
from adapters.cli.init.config_editor import ConfigEditor
from adapters.cli.init.ollama import Ollama, find_ollama
from adapters.cli.init.questions import ask, new_answer, read_line
from adapters.models.configured import open_provider
from adapters.models.local.cache import is_fetched
from adapters.models.local.server import require_runtime
from adapters.models.trial import try_tool_call
from adapters.terminal.text import inert
from bot.errors import SetupError
from bot.model.names import LOCAL, main_model, provider_settings
from bot.model.profile import model_of
from bot.model.provider import KeyRefused, ModelFailure, ModelUnavailable, NeedsWorkspace, RequestRejected
from bot.settings import Settings, variable

MENU = """\
   A key for Claude, OpenAI or OpenRouter: paste it. Claude's are at https://console.anthropic.com/settings/keys
   o  Any other server with OpenAI's API, such as Ollama, vLLM or Gemini
   b  Claude on Amazon Bedrock
   v  Claude on Google Vertex AI
   f  Claude on Microsoft Foundry"""
LOCAL_CHOICE = (
    "   l  SmolLM3-3B on this machine: free, slow, and wrong more often. It needs 4 GB of memory, and a download of "
    "1.9 GB (6.2 GB from a mirror that lacks the ready-made file)"
)
OPENROUTER = "https://openrouter.ai/api/v1"
_OTHER_KEY = r"sk-(?!ant-)[\w-]+"
CLOUDS = {
    "b": ("bedrock", {"region": "AWS region", "key": "Bedrock API key (Enter uses your AWS credentials)"}),
    "v": ("vertex", {"region": "Region, such as global", "project": "Project id"}),
    "f": ("foundry", {"url": "Address, as in https://NAME.services.ai.azure.com/anthropic/", "key": "API key"}),
}
MOST_LISTED = 30
LEAST_WINDOW = 2_048  # tokens
SECONDS = 20
LOCAL_SECONDS = 300
_USED = (
    "model",
    "local_model",
    "anthropic_api_key",
    "anthropic_base_url",
    "anthropic_workspace_id",
    "openai_api_key",
    "openai_base_url",
)
_TROUBLE = (ModelFailure, ModelUnavailable, SetupError, TimeoutError)


def choose_model(config: ConfigEditor, default_is_saved: bool = False) -> str:
    """Ask for a model until one works or the person skips the step. Returns what is still wrong, if anything.

    With `default_is_saved`, Enter chooses the local model for good, so that nobody is asked again.
    """
    ollama = None
    if "ANTHROPIC_API_KEY" not in config.outside:
        ollama = find_ollama(config.outside.get("OLLAMA_HOST", ""))
        _print_menu(config, ollama)
    before = config.snapshot()
    problem = ""
    while True:
        try:
            _ask_once(config, ollama)
            if _runs_here(config):
                break
            _try(config)
        except (ModelUnavailable, TimeoutError) as trouble:
            print(f"It could not be tried: {_cause(trouble)}. The choice is saved all the same.")
            return f"The model could not be tried: {_cause(trouble)}."
        except (ModelFailure, SetupError) as trouble:
            print(f"That did not work: {_cause(trouble)}.")
            is_hopeless = "ANTHROPIC_API_KEY" in config.outside or (problem and config.snapshot() == before)
            problem = f"The model did not work: {_cause(trouble)}."
            if is_hopeless:
                return problem
            config.go_back_to(before)
        else:
            return ""
    if problem and config.snapshot() == before and not default_is_saved:
        return f"{problem} Nothing of it is saved."
    try:
        require_runtime()
        is_here = is_fetched(main_model(_settings(config)).model)
    except SetupError as error:
        return str(error)
    if default_is_saved and not config.get("BATON_MODEL"):  # which would win over a key that is set later
        config.set("BATON_LOCAL_MODEL", Settings.model_fields["local_model"].default)
    print("Baton runs the model on this machine." + ("" if is_here else " It is downloaded once, in the background."))
    return ""


def _print_menu(config: ConfigEditor, ollama: Ollama | None) -> None:
    print(MENU)
    if ollama:
        print(inert(f"   m  The Ollama at {ollama.url}, which has {', '.join(ollama.models[:3])}"))
    print(LOCAL_CHOICE)
    print("   Enter chooses l." if _runs_here(config) else "   Enter keeps the model that is set up.")


def _ask_once(config: ConfigEditor, ollama: Ollama | None) -> None:
    letters = ["o", "l", *CLOUDS]
    if ollama:
        letters.append("m")
    choices = [*letters, *map(str.upper, letters)]
    if not config.get("ANTHROPIC_BASE_URL"):  # a gateway's keys may look like anyone's
        choices.append(_OTHER_KEY)
    choice = new_answer(config, "ANTHROPIC_API_KEY", "API key, or a letter", "|".join(choices))
    if not choice:
        return
    if choice.lower() in letters:
        choice = choice.lower()
    if choice == "l":
        _set(config, "BATON_MODEL", LOCAL)
    elif choice == "o":
        _server(config)
    elif choice in CLOUDS:
        _cloud(config, *CLOUDS[choice])
    elif ollama and choice == "m":
        config.set_provider("ollama", {"url": ollama.url})
        _set(config, "BATON_MODEL", f"ollama/{_pick(ollama.models) or ollama.models[0]}")
    elif choice != config.get("ANTHROPIC_API_KEY"):  # a key for Claude would be set by now, so this is another's
        address = config.get("OPENAI_BASE_URL")
        _set(config, "OPENAI_BASE_URL", OPENROUTER if choice.startswith("sk-or-") else "")
        _forget_other_server(config, address)
        _set(config, "OPENAI_API_KEY", choice)
        _pick_from_server(config)
    elif not config.get("ANTHROPIC_BASE_URL"):
        is_another_providers = not config.get("BATON_MODEL").startswith(("claude", "anthropic/"))
        if is_another_providers:
            _set(config, "BATON_MODEL", "")


def _runs_here(config: ConfigEditor) -> bool:
    try:
        return main_model(_settings(config)).provider == LOCAL
    except SetupError:
        return False


def _server(config: ConfigEditor) -> None:
    print(f"OpenRouter is at {OPENROUTER}, and Ollama at http://localhost:11434/v1.")
    address = config.get("OPENAI_BASE_URL")
    ask(config, "OPENAI_BASE_URL", "Address, unless it is OpenAI's")
    _forget_other_server(config, address)
    ask(config, "OPENAI_API_KEY", "API key, if it needs one")
    _pick_from_server(config)


def _forget_other_server(config: ConfigEditor, former_address: str) -> None:
    """A new server must not be sent the last one's key, nor be taken to have its window."""
    if config.get("OPENAI_BASE_URL").rstrip("/") != former_address.rstrip("/"):
        config.remove("OPENAI_API_KEY")
        config.remove_from_provider("openai", "key")
        config.remove_from_provider("openai", "window")


def _pick_from_server(config: ConfigEditor) -> None:
    settings = _settings(config)
    server = provider_settings(settings, "openai")
    try:
        offered = asyncio.run(_offered(settings))
    except KeyRefused:
        raise
    except _TROUBLE as trouble:
        offered = {}
        print(f"Its models could not be listed: {_cause(trouble)}.")
    if not offered and asyncio.run(is_dead_end(server)):
        raise SetupError("nothing at that address serves models. Most addresses end in /v1")
    name = _pick(list(offered))
    if name not in offered:  # a router's own names may start so
        name = name.removeprefix("openai/")
    if not name:
        raise SetupError("no model was named")
    _set(config, "BATON_MODEL", f"openai/{name}")
    window = offered.get(name)
    if not window and server.is_local:
        window = _ask_for_window()
    if window and window >= LEAST_WINDOW:
        config.set_provider("openai", {"window": window})


def _ask_for_window() -> int | None:
    while answer := read_line("Its context window in tokens (Enter lets Baton find out): ").replace(",", ""):
        if answer.isdecimal() and int(answer) >= LEAST_WINDOW:
            return int(answer)
        print(f"Give a number of {LEAST_WINDOW} or more, such as 16384.")
    return None


def _cloud(config: ConfigEditor, kind: str, questions: dict[str, str]) -> None:
    answers = {key: read_line(f"{label}: ", is_secret=key == "key") for key, label in questions.items()}
    config.set_provider(kind, {key: answer for key, answer in answers.items() if answer})
    usual = ("global.anthropic." if kind == "bedrock" else "") + Settings.model_fields["model"].default
    name = read_line(f"Model (Enter for {usual}): ") or usual
    _set(config, "BATON_MODEL", f"{kind}/{name.removeprefix(f'{kind}/')}")


def _pick(models: list[str]) -> str:
    """Ask which model to use. One that is not listed can be named too."""
    listed = {str(number): name for number, name in enumerate(models[:MOST_LISTED], 1)}
    for number, name in listed.items():
        print(inert(f"  {number:>2}  {name}"))
    if len(models) > len(listed):
        print(f"  and {len(models) - len(listed)} more")
    while True:
        answer = read_line("Model, by number or name: " if listed else "Model, by name: ")
        if answer in listed or not answer.isdecimal():
            return listed.get(answer, answer)
        print("No model has that number.")


def _set(config: ConfigEditor, name: str, value: str) -> None:
    """Set a value, or with an empty one remove it, and say if that has no effect."""
    config.restore(name, value)
    if config.get(name) != value:
        print(f"{name} is set in the environment or .env, which wins over config.toml. Change it there.")


def _try(config: ConfigEditor) -> None:
    """Make one tool call. Raises whatever stands in its way."""
    settings = _settings(config)
    name = main_model(settings)
    print(f"Trying {name} with one tool call.", flush=True)
    try:
        calls_tools = asyncio.run(_calls_tools(settings))
    except NeedsWorkspace:
        print("This key needs the id of a workspace. It is in the Console, under Settings, Workspaces.")
        before = config.get("ANTHROPIC_WORKSPACE_ID")
        if ask(config, "ANTHROPIC_WORKSPACE_ID", "Workspace id") == before:
            raise
        _try(config)
    else:
        without = f'It called no tool. Pick another model, or set cannot = ["tools"] in [providers.{name.provider}].'
        print("It works." if calls_tools else without)


async def _offered(settings: Settings) -> dict[str, int | None]:
    async with aclosing(open_provider(settings, "openai")) as provider, asyncio.timeout(SECONDS):
        return await provider.offered()


async def _calls_tools(settings: Settings) -> bool:
    name = main_model(settings)
    async with aclosing(open_provider(settings, name.provider)) as provider:
        model = model_of(settings, name, provider)
        try:
            async with asyncio.timeout(LOCAL_SECONDS if model.is_local else SECONDS):
                return await try_tool_call(model)
        except RequestRejected as rejection:
            if "tool" not in str(rejection):
                raise
            return False


def _settings(config: ConfigEditor) -> Settings:
    """The settings of the model alone, since the rest may not be valid yet."""
    given = {name: config.get(variable(name)) for name in _USED if config.get(variable(name))}
    try:
        return Settings.model_validate({**given, "providers": config.providers()})
    except ValidationError as error:
        raise SetupError(f"{'.'.join(map(str, error.errors()[0]['loc']))} is not valid") from None


def _cause(trouble: Exception) -> str:
    if isinstance(trouble, ModelUnavailable | TimeoutError):
        return f"the server is busy or out of reach ({str(trouble) or 'no answer'})"
    return inert(str(trouble)).rstrip(".")
