"""Office files, photos, emails and zips, as people save them."""

import random
from datetime import datetime, time, timedelta
from email.message import EmailMessage
from io import BytesIO

import docx
import openpyxl
import pillow_heif
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from bot.features.attachments.formats import parse_file
from bot.features.attachments.readers import contents
from bot.features.attachments.readers.cell_formats import shown
from bot.features.attachments.readers.kinds import read
from storage.conversation.attachments import FileKind, StoredFile
from tests.bot.attachments.samples import pdf, rewritten, saved, taken, zipped

PNG = saved(Image.new("RGB", (9, 9)), "png")
SHEET = "xl/worksheets/sheet1.xml"


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book)


def email(body="Frist: 45 Tage, schöne Grüße", **attached):
    message = EmailMessage()
    message["From"], message["Subject"] = "Jörg <j@example.com>", "Verlängerung"
    message.set_content(body, cte="base64")
    for name, data in attached.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message


def test_a_word_document_keeps_its_order_numbers_tables_and_accepted_changes():
    document = docx.Document()
    document.sections[0].footer.paragraphs[0].text = "Draft 3"
    document.add_heading("Travel", 1)
    document.add_paragraph("Book early", "List Number")
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "City"
    table.cell(0, 2).text, table.cell(1, 0).text, table.cell(1, 2).text = "Cap", "Oslo|Bergen", "140\neuros"
    hotel = document.add_paragraph("Hotels: ", "List Number")
    document.add_comment(hotel.runs, "Too low", author="Ann")
    for change in (
        "<w:del {}><w:r><w:delText>90</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>120</w:t></w:r></w:ins>",
        "<w:sdt {}><w:sdtContent><w:r><w:t>/night</w:t></w:r></w:sdtContent></w:sdt>",
    ):
        hotel._p.append(parse_xml(change.format(nsdecls("w"))))
    document.add_paragraph("Keep receipts", "List Bullet")
    blob = taken(data := saved(document))
    assert blob.file_kind == FileKind.DOCUMENT and blob.data == data
    assert blob.text.splitlines() == [
        "# Travel",
        "1. Book early",
        "| City |  | Cap |",
        "| Oslo\\|Bergen |  | 140 / euros |",
        "2. Hotels: [comment 0]120/night",
        "- Keep receipts",
        "[Page footer] Draft 3",
        "[comment 0] Ann: Too low",
    ]
    assert taken(rewritten(data, "[Content_Types].xml", b"document.main", b"template.main")).text == blob.text


def test_a_workbook_keeps_its_sheets_and_shows_values_as_excel_does():
    book = openpyxl.Workbook()
    sheet, old = book.active, book.create_sheet("2025")
    sheet.title, old.sheet_state, old["B2"] = "Plan", "hidden", "gone_x000D_\nby"
    for row in (["Budget"], [], ["Support", None, 41250.5, 0.125, datetime(2026, 3, 4), True, "=C3*2", "007"]):
        sheet.append(row)
    sheet["C3"].number_format, sheet["D3"].number_format, sheet["E3"].number_format = "#,##0.00 €", "0.0%", "mm-dd-yy"
    sheet["Z900"].number_format = "0.0"
    row = "| Support |  | 41,250.50 € | 12.5% | 2026-03-04 | TRUE | =C3*2 | 007 |"
    expected = f"[Sheet Plan]\n| Budget |\n[Row 3]\n{row}\n\n[Sheet 2025, hidden]\n[Row 2]\n|  | gone / by |"
    assert taken(data := saved(book)).text == expected
    assert taken(rewritten(data, SHEET, b'ref="A1:Z900"', b'ref="A1"')).text == expected
    assert "| 82501 |" in taken(rewritten(data, SHEET, b"</f><v></v>", b"</f><v>82501</v>")).text


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (2.675, "0.00", "2.68"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(1,234.50)"),
        (0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$-"),
        (-5, "0.0;[Red]0.0", "-5.0"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (501, "00000", "00501"),
        (5551234, "000-0000", "555-1234"),
        (0.5, "#.##", ".5"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.75, "# ?/?", "1 3/4"),
        (7, ";;;", "7"),
        (datetime(2026, 3, 4), "dd/mm/yyyy", "04/03/2026 (2026-03-04)"),
        (datetime(2026, 3, 24), "dd.mm.yy", "24.03.26"),
        (datetime(2026, 3, 4), "[$-F800]dddd\\,\\ mmmm\\ d\\,\\ yyyy", "Wednesday, March 4, 2026"),
        (datetime(2026, 3, 4, 0, 5), "d-mmm-yy h:mm AM/PM;@", "4-Mar-26 12:05 AM"),
        (time(0, 1, 2, 500_000), "mm:ss.0", "01:02.5"),
        (timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
    ],
)
def test_a_cell_is_shown_by_its_format(value, code, text):
    assert shown(value, code) == text


def test_no_format_code_makes_a_workbook_unreadable():
    rng, pieces = random.Random(1), [*'0#?.,%;/"[]\\_* -:@', "E+", "yy", "m", "d", "[h]", "s", "AM/PM", "[$€]", "[>1]"]
    for _ in range(3_000):
        code = "".join(rng.choices(pieces, k=rng.randint(0, 7)))
        for value in (0, -1.5, 1e300, 1e-9, datetime(2026, 1, 2), time(3), timedelta(-2)):
            assert isinstance(shown(value, code), str), code


def test_a_deck_keeps_titles_tables_charts_and_notes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = "Q3", "Do not promise a date"
    sales = CategoryChartData(number_format="0%")
    sales.categories = ["East", "West"]
    sales.add_series("Share", [0.4, 0.6])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 300, 9, 9, sales)
    slide.shapes.add_table(1, 2, 0, 200, 9, 9).table.cell(0, 1).text = "12"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 100, 9, 9).text_frame.text = "one\vtwo"
    deck.slides.add_slide(deck.slide_layouts[6]).element.set("show", "0")
    expected = "[Slide 1]\n# Q3\none\ntwo\n|  | 12 |\n[Chart]\n| Share | East: 40% | West: 60% |"
    expected += "\nNotes: Do not promise a date\n\n[Slide 2, hidden]"
    assert taken(data := saved(deck)).text == expected
    assert taken(rewritten(data, "[Content_Types].xml", b"presentation.main", b"slideshow.main")).text == expected


@pytest.mark.parametrize("kind", ["HEIF", "JPEG"])
def test_a_photo_that_was_taken_upright_stays_so(kind):
    pillow_heif.register_heif_opener()
    (exif := Image.Exif())[0x0112] = 6
    blob = taken(saved(Image.new("RGB", (1_700, 64), "red"), kind, exif=exif.tobytes()))
    image = Image.open(BytesIO(blob.data))
    assert blob.file_kind == FileKind.IMAGE and image.width < 64 < image.height <= 1_568 and not image.getexif()


@pytest.mark.parametrize(("lead", "end"), [(b"", b" \r"), (b"\xef\xbb\xbf", b"\r\n"), (b"From - Mon May 4\n", b"\n")])
def test_an_email_is_decoded_with_its_attachments_one_level_deep(lead, end):
    message = email(sheet=workbook([41250]), scan=pdf(1), more=zipped({"deep.txt": "walrus"}))
    message.add_attachment(email("Forwarded words", inner=b"narwhal"))
    found = read(lead + message.as_bytes().replace(b"\n", end))
    assert found.text.startswith("From: Jörg <j@example.com>\nSubject: Verlängerung\n\nFrist: 45 Tage, schöne Grüße")
    assert all(part in found.text for part in ("| 41250 |", "Forwarded words", "deep.txt: not read", "inner: not read"))
    assert "walrus" not in found.text and "narwhal" not in found.text
    assert [(part.name, part.contents.pages) for part in found.parts] == [("scan", 1)]


@pytest.mark.parametrize("named", [b"base64 ", b"BASE64\t", b"base64 (by a gateway)"])
def test_an_email_is_decoded_however_its_encoding_is_named(named):
    headers = b"Subject: Rent\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: " + named
    assert read(headers + b"\n\nNDUgVGFnZQ==\n").text == "Subject: Rent\n\n45 Tage"


def test_an_email_gives_the_version_that_has_its_words():
    html = "<style>p {color: red}</style><p>Your invoice for May is due</p><table><tr><td>Seats</td><td>12</td></table>"
    for plain, rich, wanted in (
        ("View online", html, "| Seats | 12 |"),
        ("Your invoice for May is due: 12 seats", "<p>View online</p>", "12 seats"),
    ):
        (message := email(plain)).add_alternative(rich, subtype="html")
        text = taken(message.as_bytes()).text
        assert wanted in text and "color" not in text and text.count("invoice") == 1
    mislabelled = "From: Zoë <z@example.com>\nContent-Type: text/plain; charset=us-ascii\n\nDéjà payé, merci".encode()
    assert taken(mislabelled).text == "From: Zoë <z@example.com>\n\nDéjà payé, merci"
    assert taken(note := b"From: me\nSubject: a note\nOwner: you\n\nhello").data == note


def test_a_zip_gives_its_files_and_names_what_it_cannot():
    files = {"logs/": "", "logs\\cafXX.txt": "up".encode("utf-16"), "__MACOSX/._a": b"\0\5", "bad.pdf": "%PDF-"}
    found = read(zipped(files | {f"{n}.png": PNG for n in range(6)}).replace(b"cafXX", "café".encode()))
    assert found.text.startswith("A zip of 8 file(s).\n\n[File logs/café.txt]\nup\n\n[File bad.pdf: not read")
    assert len(found.parts) == 5 and "5.png: not read" in found.text


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: zipped({"a": bytes(2 << 20)}), "expands to more than 1 MB"),
        (lambda: zipped({str(n): "" for n in range(1_001)}), "more than 1,000 files"),
        (lambda: workbook(range(11)), "more than 10 cells"),
        (lambda: workbook({"XFD": 1}), "longer than 40,000 characters"),
        (lambda: workbook([1])[:-40], "damaged zip or office file"),
        (lambda: rewritten(workbook([1]), SHEET, b"</sheetData>", b""), "damaged"),
        (lambda: zipped({"a": "b"}).replace(b"\x14\0\0\0\x08", b"\x14\0\1\0\x08"), "needs a password"),
        (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "needs a password"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "Save it as .docx"),
        (lambda: zipped({"mimetype": "", "content.xml": ""}), "OpenDocument"),
    ],
)
def test_a_document_that_cannot_be_read_is_refused_with_its_cause(make, why, monkeypatch):
    monkeypatch.setattr(contents, "MAX_CELLS", 10)
    monkeypatch.setattr(contents, "MAX_CHARACTERS", 40_000)
    monkeypatch.setattr(contents, "MAX_EXPANDED_MEGABYTES", 1)
    blob = taken(make())
    assert blob.file_kind == FileKind.UNREAD and why in blob.note


async def test_a_reader_that_runs_out_of_time_is_ended(monkeypatch):
    monkeypatch.setattr(contents, "MAX_SECONDS", 0.001)
    [blob] = await parse_file(StoredFile("T", "C", "key", "a.png", 0), PNG)
    assert "takes more than 0.001 s" in blob.note


@pytest.mark.skipif("sys.platform != 'linux'")
async def test_a_reader_cannot_take_more_than_its_memory():
    wide = b'<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="200000000"/></w:tcPr></w:tc></w:tr></w:tbl><w:sectPr'
    data = rewritten(saved(docx.Document()), "word/document.xml", b"<w:sectPr", wide)
    [blob] = await parse_file(StoredFile("T", "C", "key", "a.docx", 0), data)
    assert "1,024 MB of memory" in blob.note


async def test_the_model_sees_an_emails_words_and_pictures_until_it_is_deleted(slack):
    root = await slack.ask("see", files={"renewal.eml": email(photo=PNG).as_bytes()})
    assert "45 Tage" in slack.model.prompt and "image/png" in slack.model.prompt
    assert len(await slack.db.read.blobs.outlines([1, 2])) == 2
    await slack.delete(root)
    assert not await slack.db.read.blobs.outlines([1, 2])
