"""Bytes as text, in whatever encoding an editor saved them."""

# A short table gives the detector little to go by, so each further encoding takes some from Windows-1252.
# With Windows-1250, £ is read as Ł. With Big5, °C is read as Chinese, and with Big5, CP949 or Thai, µm is misread.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "euc_jp", "euc_kr", "gb18030"),
)


def encoding_of(data: bytes) -> str:
    """Guess the encoding of some bytes.

    Not charset-normalizer, which takes some valid UTF-8 for a legacy encoding. More may follow what looks ASCII.
    """
    import chardet  # large, and a Baton with no files of settings or instructions may never need it

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), errors="replace")
