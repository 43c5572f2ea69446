import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storage.files.decoding import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_mark_is_dropped(encoding):
    data = "\ufeffé 日本".encode(encoding)
    assert decode(data) == "é 日本"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("", "utf-8"),
        ("- a stray\0 byte here\n", "utf-8"),
        ("- plain\n", "utf-16-le"),
        ("- a word or two\n", "utf-16-be"),
        ("- 一つ目の項目はここにあります\n", "utf-16-be"),
        ("- café", "cp1252"),
        ("- 会議は月曜", "cp932"),
        ("- 東京本社", "cp932"),
        ("- ポートは6543", "cp932"),
        ("- 회의는 월요일에 합니다", "cp949"),
        ("- “Größe” – 5 €, ação", "cp1252"),
        ("- Сервер для тестов работает на другом порту\n- Релиз по пятницам не делаем\n", "cp1251"),
        ("- ステージングのデータベースは別のポートで動いています\n- 金曜日はリリースしない\n", "cp932"),
    ],
)
def test_text_without_a_mark(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_one_bad_byte_does_not_garble_utf8():
    assert decode("日本語です".encode()[:-2]) == "日本語で\ufffd"


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf"]), st.binary())
def test_any_bytes_give_storable_text(mark, data):
    decode(mark + data).encode()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_large_file_whose_first_accent_comes_late(encoding):
    text = "a plain line of a log\n" * 20_000 + "Die Größe der Straße wurde geändert, für alle Gäste.\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("cell", ["£{}", "{}°C", "{} €", "{} µm", "{} m²", "±{}", "¥{}"])
@pytest.mark.parametrize("rows", [2, 10])
def test_a_short_windows_table_keeps_its_symbols(cell, rows):
    table = "item,price\r\n" + "".join(f"P{n},{cell.format(120 + 37 * n)}\r\n" for n in range(rows))
    assert decode(table.encode("cp1252")) == table
