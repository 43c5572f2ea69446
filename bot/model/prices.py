"""What a call costs: by the operator's table, or else the server's own figure, or else the list in genai-prices."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from bot.model.names import ModelName
from bot.model.provider import Model, Usage
from bot.settings import Price

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

UNKNOWN = Price(input=8, output=40, cache_read=0.2)  # the dearest Claude's, so that a cap errs on the safe side
# Of the input price.
CACHE_WRITE = 1.25
HOUR_WRITE = 2
CACHE_READ = 0.1
SEARCH_DOLLARS = 0.01


def is_free(model: Model, own: Mapping[str, Price]) -> bool:
    price = own.get(model.full_name) or own.get(model.name)
    if price:
        return model.is_local and not (price.input or price.output)
    return model.is_local


def price_in_words(model: Model, own: Mapping[str, Price]) -> str:
    """A sentence on a model that is free or whose price is unknown, or else nothing."""
    if is_free(model, own):
        return "It runs on your own machines, so it costs nothing and no cap stops it."
    if own_price(model.full_name, own) or listing(model.name, model.address):
        return ""
    price = _dearest(own)
    return (
        f"Its price is unknown, so the caps count ${price.input:g} in and ${price.output:g} out for a million tokens, "
        f'unless its server says what a call cost. Set the real price as `[prices."{model.full_name}"]` in config.toml.'
    )


def cost(model: Model, used: Usage, own: Mapping[str, Price]) -> float:
    """A call's cost in dollars."""
    if is_free(model, own):
        return 0
    return hosted_cost(ModelName(model.provider_name, model.name), model.address, used, own)


def hosted_cost(name: ModelName, address: str, used: Usage, own: Mapping[str, Price]) -> float:
    """The cost in dollars of a call to a model that is not free."""
    price = own_price(str(name), own)
    if price:
        return _at(price, used)
    if used.dollars:  # a proxy also says 0 when it does not know
        return used.dollars
    if not listing(name.model, address):
        return _at(_dearest(own), used)
    return _at_list_price(name.model, address, used)


@lru_cache(maxsize=256)  # the library checks the whole price list at each call
def _at_list_price(name: str, address: str, used: Usage) -> float:
    import genai_prices

    listed = listing(name, address)
    assert listed

    counts = genai_prices.Usage(
        input_tokens=used.fresh + used.cache_writes + used.cache_reads,
        cache_write_tokens=used.cache_writes,
        cache_write_1h_tokens=used.hour_writes,
        cache_read_tokens=used.cache_reads,
        output_tokens=used.output,
        web_searches=used.searches,
    )
    return float(listed.model.calc_price(counts, listed.provider).total_price)


def own_price(full_name: str, own: Mapping[str, Price]) -> Price | None:
    """The operator's price for a model."""
    names = full_name, full_name.partition("/")[2], re.sub(r"-\d{8}$", "", full_name), _plain_claude(full_name)
    return next((own[name] for name in names if name in own), None)


@cache
def listing(name: str, address: str = "") -> "PriceCalculation | None":
    """A model's entry in genai-prices: that of the service at its address, or else its maker's."""
    import genai_prices  # slow to import, and a local model needs no price

    nothing = genai_prices.Usage(input_tokens=0, output_tokens=0)
    if address:
        with suppress(LookupError):
            return genai_prices.calc_price(nothing, name, provider_api_url=address)
    if "anthropic." in name:
        with suppress(LookupError):
            return genai_prices.calc_price(nothing, name, provider_id="aws")
    with suppress(LookupError):
        return genai_prices.calc_price(nothing, _plain_claude(name) or name.rpartition("/")[2])
    return None


def _plain_claude(name: str) -> str:
    """Each host dresses Claude's names up, as in `global.anthropic.claude-haiku-4-5-20251001-v1:0`."""
    claude = re.search(r"claude-[a-z]+-\d\d?(?:[-.]\d\d?)?(?!\d)", name)
    return claude[0].replace(".", "-") if claude else ""


def _at(price: Price, used: Usage) -> float:
    read = price.input * CACHE_READ if price.cache_read is None else price.cache_read
    written = (used.cache_writes - used.hour_writes) * CACHE_WRITE + used.hour_writes * HOUR_WRITE
    total = (used.fresh + written) * price.input + used.cache_reads * read + used.output * price.output
    return total / 1e6 + used.searches * SEARCH_DOLLARS


def _dearest(own: Mapping[str, Price]) -> Price:
    return max([UNKNOWN, *own.values()], key=lambda price: price.output)
