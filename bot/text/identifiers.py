"""Finds ids, paths, links, versions and measurements, which must be kept exactly as written."""

import re

_UNITS = (
    r"%|[nµm]?s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?|weeks?|months?|years?|[KMGT]i?B|[kmg]b|[KMG]bps|[MG]Hz"
    r"|bytes|[rqt]ps|req/s|[kM]|x|px|kg|km|cm|mm|°[CF]|EUR|USD|GBP|euros?|dollars?|am|pm|cores?|nodes?|replicas?|rows"
    r"|users|threads|workers|connections|retries|tokens"
)
IDENTIFIER = re.compile(
    rf"""https?://[^\s<>`"”)\]]{{1,300}}(?<![.,;:!?'])
    |`[^`\n]{{2,80}}`
    |(?<![\w@.+-])[\w.+-]{{1,64}}@[\w-]{{1,64}}(?:\.[\w-]{{1,64}})+
    |(?<![\w/:.~])(?:~|\.{{1,2}})?(?:/[\w.@+-]{{1,80}})+(?<!\.)
    |\b[A-Za-z]:\\[^\s"”]{{1,200}}(?<![.,])
    |(?<![\w/.-])(?:[\w.-]{{1,80}}/)*[\w-]{{2,80}}(?:\.[\w-]{{1,80}})*\.[a-z][a-z0-9]{{1,5}}\b(?::\d+)?
    |\b(?:v\d+(?:\.\d+)*|\d+(?:\.\d+){{2,}})(?:[-+:][\w.-]*\w)?
    |\b\d{{4}}-\d\d-\d\d\b|\b\d{{1,2}}:\d\d\b|(?<!\w)\#\d+
    |[$€£¥]\s?\d(?:[\d,.]{{0,20}}\d)?[kM]?
    |(?<![\w.,])\d(?:[\d,.]{{0,20}}\d)?\s?(?:{_UNITS})(?!\w)
    |(?<![\w-])(?=[\w-]{{0,80}}[\d_])(?:[A-Za-z0-9]{{1,40}}[-_])+[A-Za-z0-9]{{1,40}}\b
    |\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{{7,64}}\b
    |(?P<minor>\b[A-Za-z]{{0,20}}\d[A-Za-z\d]{{2,30}}\b|\b\d+\.\d+\b)""",
    re.VERBOSE | re.ASCII,
)


def identifiers(text: str) -> set[str]:
    return {match[0].strip("`") for match in IDENTIFIER.finditer(text)}
