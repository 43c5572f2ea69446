"""`baton mcp`: serves Baton's tools over stdio, and signs the installation in to a hosted MCP server, or out."""

import asyncio
import logging
import secrets
import signal
import webbrowser

from cyclopts import App
from mcp.client.oauth import OAuthError, PreRegistrationRequiredError, UserAuth, authorize_in_browser

from adapters.cli.logs import configure_logs
from adapters.cli.stored import require_data
from adapters.terminal.text import inert
from bot.config import load_settings
from bot.errors import SetupError
from bot.features.integrations.sign_in import expiry_warning, oauth_for
from bot.settings import Settings

app = App(name="mcp", help="Serve Baton's tools over stdio, or sign in to hosted MCP servers.")


@app.command
def serve() -> None:
    """Be an MCP server on standard input and output, for the terminal's workspace. It can run beside the chat."""
    from adapters.mcp.stdio import serve_stdio

    configure_logs(logging.WARNING)
    settings = load_settings()
    require_data(settings)
    asyncio.run(serve_stdio(settings))


@app.command
def login(name: str, /, *, browser: bool = True) -> None:
    """Sign this installation in to an MCP server by OAuth.

    Parameters
    ----------
    name
        As in its [mcp.NAME] table in config.toml.
    browser
        With --no-browser, or where there is none, you open the link on another machine and paste the reply here.
    """
    asyncio.run(_login(load_settings(), name, browser))


@app.command
def logout(name: str, /) -> None:
    """Delete this installation's tokens for an MCP server, and ask the server to revoke them."""
    asyncio.run(_logout(load_settings(), name))


async def _login(settings: Settings, name: str, browser: bool) -> None:
    auth = _auth(settings, name)
    try:
        if browser and _has_browser():
            await authorize_in_browser(auth)
        else:
            await _by_pasting(auth)
    except PreRegistrationRequiredError as error:
        raise SetupError(
            f"{name} does not let Baton register itself. Register an OAuth client there with the redirect address "
            f'{error.redirect_uri}, then add issuer = "{inert(error.issuer)}", its client_id and any client_secret to '
            f"[mcp.{name}] in config.toml."
        ) from None
    except OAuthError as error:
        raise SetupError(f"Signing in to {name} failed: {inert(str(error))}") from None
    print(f"Signed in to {name}. Everyone who can use it through Baton acts as this account.")
    print("A running Baton takes it up within two minutes. `baton doctor` counts its tools.")
    warning = await expiry_warning(auth, name)
    if warning:
        print(warning)


async def _logout(settings: Settings, name: str) -> None:
    is_revoked = await _auth(settings, name).delete_tokens()
    print(f"Signed out of {name}." + ("" if is_revoked else " The server did not confirm that it revoked any token."))


def _auth(settings: Settings, name: str) -> UserAuth:
    if name not in settings.mcp:
        known = f"It has: {', '.join(settings.mcp)}." if settings.mcp else "Add one with the server's url."
        raise SetupError(f"config.toml has no [mcp.{name}] table. {known}")
    auth = oauth_for(settings.home, settings.mcp[name])
    if not auth:
        raise SetupError(f"{name} needs no sign-in: it is a command, or config.toml holds its credentials.")
    return auth


def _has_browser() -> bool:
    """Whether a graphical browser can be opened.

    One that runs in the terminal, as servers often have, cannot show a sign-in page.
    """
    try:
        return webbrowser.get().name not in ("www-browser", "links", "elinks", "lynx", "w3m")
    except webbrowser.Error:
        return False


async def _by_pasting(auth: UserAuth) -> None:
    session = secrets.token_hex(16)
    request = await auth.start_authorization(session_id=session)
    print(f"Open this link in a browser on any machine, and sign in:\n\n{inert(request.url)}\n")
    print("The browser then goes to an address on 127.0.0.1, which will not load. Paste that whole address here.")
    await auth.finish_authorization(_pasted_address(), session_id=session)


def _pasted_address() -> str:
    """Ask for the address that the browser was sent to.

    It blocks the loop, which has nothing else to do. A thread that waits for input would outlast Ctrl-C.
    """
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        address = input("Address: ").strip(" \t\"'<>")
    except EOFError:
        raise SetupError("No address was pasted, so nothing has changed.") from None
    finally:
        signal.signal(signal.SIGINT, handler)
    return address if address.startswith("http") else f"http://{address}"  # some browsers hide that part
