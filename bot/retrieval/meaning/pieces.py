"""Cuts a long text into pieces that an embedding model can take whole."""

PIECE_LENGTH = 500  # characters


def pieces(text: str, limit: int) -> list[tuple[int, str]]:
    """The first `limit` pieces that are not blank, each with where it starts. One ends with a line or a word."""
    found: list[tuple[int, str]] = []
    start = 0
    while start < len(text) and len(found) < limit:
        end = start + PIECE_LENGTH
        if end < len(text):
            breaks = (text.rfind(mark, start + PIECE_LENGTH // 2, end) for mark in ("\n", ". ", " "))
            end = next((at + 1 for at in breaks if at >= 0), end)
        if text[start:end].strip():
            found.append((start, text[start:end].strip()))
        start = end
    return found
