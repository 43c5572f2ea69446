"""Every setting, with its default and its checks. `bot.config` reads them."""

import re
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    model_validator,
)

DATABASE = "baton.db"  # in the home
TABLES = ("channels", "mcp", "models", "prices", "providers")  # only config.toml can hold these

Ability = Literal["tools", "images", "pdfs", "schemas", "web", "code"]
Kind = Literal["anthropic", "openai", "bedrock", "vertex", "foundry"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_EMOJI_NAME = re.compile(r":?([\w+'-]+):?", re.ASCII)


def _address(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https", "ws", "wss") or not parts.hostname:
        raise ValueError("it must be a full address, such as https://example.com/api")
    return value


def _emoji_name(value: str) -> str:
    name = _EMOJI_NAME.fullmatch(value)
    if name:
        return name[1].lower()
    import emoji

    if not emoji.is_emoji(value):
        raise ValueError("it must be one emoji, or an emoji's name such as pushpin")
    return emoji.demojize(value, language="alias").strip(":")


def _timezone(value: str) -> str:
    try:
        return ZoneInfo(value).key
    except (KeyError, ValueError, OSError):
        raise ValueError("it must be a time zone's name, such as Europe/Lisbon") from None


def _listed(value: object) -> object:
    """Read a setting as a list.

    A list is written with commas in the environment, and ids are often written as numbers in TOML.
    """
    if isinstance(value, list):
        return [str(item) for item in value]
    if isinstance(value, str | int):
        return [part.strip() for part in str(value).split(",") if part.strip()]
    return value


def _token(value: SecretStr) -> SecretStr:
    text = value.get_secret_value()
    if not text.isascii() or not text.isprintable() or " " in text:
        raise ValueError("it holds a space or a character that no token has; paste it again")
    return value


def _database(value: SecretStr) -> SecretStr:
    scheme, _, rest = value.get_secret_value().partition("://")
    engine = scheme.partition("+")[0]
    is_server = engine in ("postgresql", "postgres") and rest
    is_file = engine == "sqlite" and rest.startswith("/") and rest != "/"
    if not (is_server or is_file):
        raise ValueError("it must look like postgresql://user:password@host/name. Leave it out to use SQLite")
    return SecretStr(f"{engine}://{rest}")


def _provider_name(value: str) -> str:
    if value == "local" or "/" in value:
        raise ValueError("a provider's name has no slash, and `local` is the model that Baton runs itself")
    return value


Address = Annotated[str, AfterValidator(_address)]
Names = Annotated[frozenset[str], BeforeValidator(_listed)]
Dollars = Annotated[float, Field(ge=0)]
Token = Annotated[SecretStr, AfterValidator(_token)]


class ChannelSettings(BaseModel):
    """What a `[channels.<id>]` table in config.toml may override."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    context_budget: int = Field(40_000, ge=4_000)
    handoff_messages: int = Field(100, ge=6)
    pin_emoji: Annotated[str, AfterValidator(_emoji_name)] = "pushpin"
    tools_off: Names = frozenset()  # switches such as web, MCP servers, and the tools of servers and plugins
    mention_only: bool = False
    allow_outsiders: bool = False
    track: bool = True  # decisions, promises and questions
    channel_daily_cap: Dollars = 50
    channel_monthly_cap: Dollars = 500
    model: str = "claude-sonnet-5-6"  # provider/model; a bare name is Anthropic's
    helper_model: str = "claude-haiku-5-5"  # off Anthropic, the main model unless this is set
    fallback_model: str = ""

    @property
    def pin_symbol(self) -> str:
        """The pin's emoji as it is shown to people. A workspace's own emoji has only its name."""
        if self.pin_emoji == "pushpin":  # the library is slow to load
            return "📌"
        import emoji

        return emoji.emojize(f":{self.pin_emoji}:", language="alias")


class McpServer(BaseModel):
    """An `[mcp.<name>]` table in config.toml: a command to run, or an address."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, SecretStr] = Field(default_factory=dict)
    url: Address | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    seconds: float = Field(60, gt=0)  # for one call
    outsiders: bool = False  # in a channel with outsiders, its calls need no approval
    # An OAuth client that was registered by hand, for a server that does not let Baton register itself.
    issuer: Address | None = None
    client_id: str = ""
    client_secret: SecretStr | None = None
    scopes: tuple[str, ...] | None = None
    authorization_params: dict[str, str] = Field(default_factory=dict)  # added to the address of its sign-in page
    resource: Address | None = None  # what the tokens are for, if the server's metadata names something else
    assume_pkce: bool = False  # its sign-in service supports PKCE and does not say so

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("it needs either a command or a url")
        if self.client_id and not self.issuer:
            raise ValueError("its client_id needs an issuer, the address of the service that it is registered with")
        return self


class Price(BaseModel):
    """A `[prices.<model>]` table, in dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)  # a tenth of `input` if not given


class ModelSettings(BaseModel):
    """A `[models."provider/name"]` table: what the operator knows about one model."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    size: float | None = Field(None, gt=0)  # billions of parameters
    window: int | None = Field(None, ge=2_048)  # tokens
    cannot: frozenset[Ability] = frozenset()  # beside what its provider cannot
    local: bool | None = None


class ProviderSettings(BaseModel):
    """A `[providers.<name>]` table: one server of models."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Kind | None = None  # its name if that is a kind, or else openai
    url: Address | None = None
    key: Token | None = None
    models: tuple[str, ...] = ()  # offered by the `model` command
    window: int | None = Field(None, ge=2_048)  # tokens
    cannot: frozenset[Ability] = frozenset()  # beside what its kind cannot
    local: bool | None = None  # told from the address if not given
    workspace_id: str = ""  # anthropic
    region: str = ""  # bedrock and vertex
    project: str = ""  # vertex

    @property
    def secret(self) -> str:
        return self.key.get_secret_value() if self.key else ""

    @property
    def is_local(self) -> bool:
        """Whether its address is on the team's own machines. The Messages API there is a gateway to Claude."""
        if self.local is not None or self.kind != "openai" or not self.url:
            return bool(self.local)
        host = urlsplit(self.url).hostname or ""
        with suppress(ValueError):
            return not ip_address(host).is_global
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".lan"))


class Settings(ChannelSettings):
    """Everything that an operator can set."""

    home: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        default_factory=lambda: platformdirs.user_data_path("baton")
    )
    database_url: Annotated[SecretStr, AfterValidator(_database)] | None = None
    mirror_files: bool = True  # on PostgreSQL: keep a copy of MEMORY.md and USER.md in this home
    tick_seconds: float = Field(30, gt=0)
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"  # for people whose platform tells none
    channels: dict[str, ChannelSettings] = Field(default_factory=dict)
    mcp: dict[str, McpServer] = Field(default_factory=dict)
    models: dict[str, ModelSettings] = Field(default_factory=dict)
    prices: dict[str, Price] = Field(default_factory=dict)
    providers: dict[Annotated[str, AfterValidator(_provider_name)], ProviderSettings] = Field(default_factory=dict)

    daily_cap: Dollars | None = None  # for the whole installation; twice a workspace's if not given
    monthly_cap: Dollars | None = None
    workspace_daily_cap: Dollars = 100
    workspace_monthly_cap: Dollars = 1_000
    person_daily_cap: Dollars = 25
    person_monthly_cap: Dollars = 200
    retention_days: float | None = Field(None, ge=1)
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(None, ge=0, le=65_535)
    mcp_host: str = "127.0.0.1"
    mcp_port: int | None = Field(None, ge=0, le=65_535)
    mcp_url: str = Field("", pattern=r"^(https?://[^\s\"]+)?$")  # as clients reach the server, such as through a proxy
    turns_at_once: int = Field(100, ge=2)  # in one process

    allow_workspaces: Names = frozenset()  # if empty, `bot.runtime.served_servers` decides
    # An empty list allows all.
    allow_channels: Names = frozenset()
    allow_roles: Names = frozenset()
    allow_people: Names = frozenset()
    admins: Names = frozenset()  # beside the platform's own

    semantic: bool = True  # search and recall go by meaning too
    embedding_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # or provider/model
    local_model: str = "HuggingFaceTB/SmolLM3-3B"
    anthropic_api_key: Token | None = None
    anthropic_base_url: Address | None = None
    anthropic_workspace_id: Annotated[str, Field(pattern=r"^[!-~]*$")] = ""
    openai_api_key: Token | None = None
    openai_base_url: Address | None = None

    slack_bot_token: Token | None = None
    slack_app_token: Token | None = None
    slack_signing_secret: Token | None = None
    slack_api_url: Address = "https://slack.com/api/"
    slack_host: str = "127.0.0.1"  # where signed HTTP events arrive
    slack_port: int = Field(3000, ge=0, le=65_535)

    discord_token: Token | None = None
    discord_api_url: Address | None = None
    discord_gateway_url: Address | None = None
    discord_everyone_role: Annotated[str, Field(coerce_numbers_to_str=True)] = ""  # an id or a name
    discord_shard_count: int = Field(1, ge=1)
    discord_shard_id: int | None = Field(None, ge=0)  # the one whose events this process takes

    @model_validator(mode="after")
    def _shard_exists(self) -> Self:
        if (self.discord_shard_id or 0) >= self.discord_shard_count:
            raise ValueError("DISCORD_SHARD_ID counts from 0, and must be less than DISCORD_SHARD_COUNT")
        return self

    @model_validator(mode="after")
    def _slack_is_whole(self) -> Self:
        if self.slack_bot_token and not (self.slack_app_token or self.slack_signing_secret):
            raise ValueError("SLACK_BOT_TOKEN needs SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP)")
        if not self.slack_bot_token and (self.slack_app_token or self.slack_signing_secret):
            raise ValueError("SLACK_BOT_TOKEN is missing: copy it from the app's OAuth & Permissions page")
        for name, prefix in (("slack_bot_token", "xoxb-"), ("slack_app_token", "xapp-")):
            token = getattr(self, name)
            if token and not token.get_secret_value().startswith(prefix):
                raise ValueError(f"{variable(name)} must start with {prefix}")
        return self

    @property
    def database(self) -> Path | str:
        """A SQLite file, or a PostgreSQL URL."""
        url = self.database_url.get_secret_value() if self.database_url else f"sqlite:///{self.home / DATABASE}"
        if url.startswith("sqlite:"):
            return Path(url.removeprefix("sqlite:///"))
        return url

    @property
    def shares_database(self) -> bool:
        return isinstance(self.database, str)

    def of(self, channel: str) -> ChannelSettings:
        """The settings in force in one channel."""
        own = self.channels.get(channel)
        if own:
            changes = {name: getattr(own, name) for name in own.model_fields_set}
            return self.model_copy(update=changes | {"tools_off": self.tools_off | own.tools_off})
        return self


def variable(field: str) -> str:
    """A setting's name in the environment."""
    return (field if field.startswith(("slack_", "discord_", "anthropic_", "openai_")) else f"baton_{field}").upper()
