"""Names of places, known without a capital letter to go by."""

from functools import cache
from zoneinfo import available_timezones

# What the time zone database, with its several hundred cities, leaves out.
_MORE = """
us,usa,uk,united states,united kingdom,england,scotland,wales,ireland,germany,france,spain,italy,netherlands,belgium
switzerland,austria,sweden,norway,denmark,finland,czechia,hungary,romania,greece,ukraine,russia,india,pakistan,china
korea,south korea,taiwan,vietnam,thailand,indonesia,philippines,malaysia,new zealand,argentina,colombia,peru,nigeria
kenya,south africa,california,texas,florida,oregon,colorado,ontario,quebec,bay area,san francisco,sf,nyc,seattle,boston
austin,dallas,houston,atlanta,miami,portland,san diego,san jose,philadelphia,washington,ottawa,calgary,munich,hamburg
cologne,frankfurt,porto,barcelona,valencia,milan,lyon,geneva,krakow,rotterdam,manchester,edinburgh,glasgow,bristol
cambridge,oxford,mumbai,delhi,new delhi,bangalore,bengaluru,hyderabad,chennai,pune,beijing,shenzhen,osaka,kyoto,hanoi
tel aviv,cape town,rio,wellington
"""
_ALSO_WORDS = {"factory", "general", "center", "central", "reunion", "christmas", "easter", "wake", "universal", "etc"}
_LONGEST = 3  # words


@cache
def _places() -> frozenset[str]:
    zoned = {part.lower().replace("_", " ") for zone in available_timezones() for part in zone.split("/")}
    return frozenset(zoned - _ALSO_WORDS) | frozenset(_MORE.strip().replace("\n", ",").split(","))


def starts_with_place(plain: str) -> bool:
    words = plain.split()
    return words[:2] not in (["us", "east"], ["us", "west"]) and any(
        " ".join(words[:count]) in _places() for count in range(1, _LONGEST + 1)
    )
