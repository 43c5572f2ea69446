"""What a program draws or works out, and the file does not hold as plain text: numbers, symbols and comments."""

from email.message import EmailMessage
from io import BytesIO

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image
from pptx.opc.package import Part as DeckPart
from pptx.opc.packuri import PackURI as DeckURI
from pptx.oxml.ns import nsdecls as deck_namespaces
from pypdf import PdfWriter

from tests.bot.attachments.samples import pdf, rewritten, saved, taken

COMPATIBLE = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def word(body, numbering="", styles="", footnotes=""):
    document = docx.Document()
    for holder, xml in (
        (document.element.body, body),
        (document.part.numbering_part.element, numbering),
        (document.styles.element, styles),
    ):
        holder.extend(parse_xml(f"<w:body {nsdecls('w')} {COMPATIBLE}>{xml}</w:body>"))
    notes = f"<w:footnotes {nsdecls('w')}>{footnotes}</w:footnotes>".encode()
    document.part.relate_to(Part(PackURI("/word/footnotes.xml"), "text/xml", notes), RELATIONSHIP_TYPE.FOOTNOTES)
    return taken(saved(document)).text.splitlines()


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"


def listed(number=90, depth=0):
    return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>'


def level(depth, text, style="decimal", more=""):
    return f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{style}"/>{more}<w:lvlText w:val="{text}"/></w:lvl>'


def scheme(inner, number=90, override=""):
    return (
        f'<w:abstractNum w:abstractNumId="{number}">{inner}</w:abstractNum>'
        f'<w:num w:numId="{number}"><w:abstractNumId w:val="{number}"/>{override}</w:num>'
    )


CLAUSES = level(0, "%1.") + level(1, "%1.%2")


def test_a_clause_takes_its_number_from_the_style_that_its_own_is_based_on():
    styles = (
        f'<w:style w:styleId="Clause"><w:pPr>{listed()}</w:pPr></w:style>'
        '<w:style w:styleId="Sub"><w:basedOn w:val="Clause"/>'
        '<w:pPr><w:numPr><w:ilvl w:val="1"/></w:numPr></w:pPr></w:style>'
    )
    body = paragraph("Term", '<w:pStyle w:val="Clause"/>') + paragraph("Notice", '<w:pStyle w:val="Sub"/>')
    assert word(body, scheme(CLAUSES), styles) == ["1. Term", "1.1 Notice"]


@pytest.mark.parametrize(
    ("numbering", "shown"),
    [
        (
            scheme(level(0, "Article %1.", "upperRoman") + level(1, "Section %1.%2", "decimalZero", "<w:isLgl/>")),
            ["Article I. Term", "Section 1.01 Notice"],
        ),
        (
            scheme('<w:numStyleLink w:val="Legal"/>') + scheme(f'<w:styleLink w:val="Legal"/>{CLAUSES}', 91),
            ["1. Term", "1.1 Notice"],
        ),
        (
            scheme(CLAUSES, override=f'<w:lvlOverride w:ilvl="1">{level(1, "(%2)", "lowerLetter")}</w:lvlOverride>'),
            ["1. Term", "(a) Notice"],
        ),
    ],
    ids=["legal", "list style", "override"],
)
def test_a_clause_is_numbered_as_its_list_says(numbering, shown):
    assert word(paragraph("Term", listed()) + paragraph("Notice", listed(depth=1)), numbering) == shown


@pytest.mark.parametrize(
    ("mark", "shown"), [("", ["1.", "2. Term"]), ("<w:vanish/>", ["2. Term"]), ("<w:del/>", ["1. Term"])]
)
def test_a_paragraph_with_no_words_has_a_number_unless_it_was_deleted(mark, shown):
    assert (
        word(paragraph("", f"{listed()}<w:rPr>{mark}</w:rPr>") + paragraph("Term", listed()), scheme(CLAUSES)) == shown
    )


def test_a_table_shows_the_numbers_of_its_rows():
    rows = (
        f"<w:tr><w:tc><w:tcPr>{merge}</w:tcPr>{paragraph('', listed())}</w:tc><w:tc>{paragraph(text)}</w:tc></w:tr>"
        for merge, text in (('<w:vMerge w:val="restart"/>', "Desk"), ("<w:vMerge/>", "Chair"), ("", "Lamp"))
    )
    assert word(f"<w:tbl>{''.join(rows)}</w:tbl>", scheme(CLAUSES)) == [
        "| 1. | Desk |",
        "|  | Chair |",
        "| 2. | Lamp |",
    ]


def test_footnotes_are_counted_from_one_whatever_their_ids():
    body = '<w:p><w:r><w:t>Rent</w:t><w:footnoteReference w:id="2"/></w:r></w:p>'
    notes = f'<w:footnote w:id="0"><w:p/></w:footnote><w:footnote w:id="2">{paragraph("Net")}</w:footnote>'
    assert word(body, footnotes=notes) == ["Rent[footnote 1]", "[footnote 1] Net"]


@pytest.mark.parametrize(
    ("xml", "shown"),
    [
        (
            '<w:t>5</w:t></w:r><w:r><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t>m</w:t></w:r><w:r><w:t>g</w:t>',
            "5µg",
        ),
        ('<w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr><w:t>\uf0fe \uf021</w:t>', "☑ [symbol 21]"),
        ("<w:t>Order 12</w:t><w:ptab/><w:t>2026</w:t>", "Order 12\t2026"),
        ('<w:pict xmlns:v="urn:schemas-microsoft-com:vml"><v:textpath/><v:textpath string="DRAFT"/></w:pict>', "DRAFT"),
        (
            '<mc:AlternateContent xmlns:e="http://schemas.microsoft.com/office/word/2015/wordml/symex">'
            '<mc:Choice><e:symEx e:char="274C"/></mc:Choice><mc:Fallback><w:t>❌</w:t></mc:Fallback>'
            "</mc:AlternateContent>",
            "❌",
        ),
    ],
    ids=["micro", "wingdings", "aligning tab", "watermark", "emoji"],
)
def test_word_shows_symbols_and_watermarks(xml, shown):
    assert word(f"<w:p><w:r>{xml}</w:r></w:p>") == [shown]


def test_comments_and_text_boxes_stand_with_their_sheet():
    with xlsxwriter.Workbook(data := BytesIO()) as book:
        may, june = book.add_worksheet("May"), book.add_worksheet("June")
        may.write("A1", "ü", book.add_format({"font_name": "Wingdings"}))
        may.write_comment("A1", "Paid late")
        may.insert_textbox("C3", "In thousands\nUnaudited")
        june.write("A1", 7)
    assert taken(data.getvalue()).text == (
        "[Sheet May]\n| ✓ |\n[Text box] In thousands / Unaudited\n[Comment on A1] Paid late\n\n[Sheet June]\n| 7 |"
    )


def test_the_zero_that_a_script_saves_for_a_formula_is_no_result():
    with xlsxwriter.Workbook(data := BytesIO()) as book:
        book.add_worksheet().write_row(0, 0, [0, 4, "=A1+B1"])
    assert taken(data.getvalue()).text.endswith("| 0 | 4 | =A1+B1 |")
    calculated = rewritten(data.getvalue(), "xl/workbook.xml", b' fullCalcOnLoad="1"', b"")
    assert taken(calculated).text.endswith("| 0 | 4 | 0 |")


def test_a_date_in_an_east_asian_format_is_no_count_of_days():
    book = openpyxl.Workbook()
    book.active["A1"] = 46085
    book.active["A1"].number_format = "0.00"
    data = rewritten(saved(book), "xl/styles.xml", b'numFmtId="2"', b'numFmtId="31"')
    assert taken(data).text.endswith("| 2026-03-04 |")


def slide_with(xml):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    data = rewritten(saved(deck), "ppt/slides/slide1.xml", b"</p:spTree>", f"{xml}</p:spTree>".encode())
    return taken(data).text.splitlines()[1:]


def text_box(paragraphs):
    names = '<p:nvSpPr><p:cNvPr id="2" name=""/><p:cNvSpPr txBox="1"/><p:nvPr/></p:nvSpPr>'
    return f"<p:sp>{names}<p:spPr/><p:txBody>{paragraphs}</p:txBody></p:sp>"


def test_a_slide_keeps_the_numbers_and_levels_of_its_points():
    steps, letters = '<a:buAutoNum type="arabicPeriod" startAt="4"/>', '<a:buAutoNum type="alphaLcParenR"/>'
    points = [(0, steps, "Build"), (1, letters, "Test"), (1, "", "Twice"), (0, steps, "Ship"), (1, letters, "Tell")]
    xml = "".join(
        f'<a:p><a:pPr lvl="{depth}">{bullet}</a:pPr><a:r><a:t>{text}</a:t></a:r></a:p>'
        for depth, bullet, text in points
    )
    assert slide_with(text_box(xml)) == ["4. Build", "  a) Test", "  Twice", "5. Ship", "  a) Tell"]


def test_a_slide_shows_symbols():
    arrow = '<a:r><a:rPr><a:sym typeface="Wingdings"/></a:rPr><a:t>Ship \uf0e0 </a:t></a:r>'
    tick = '<a:r><a:rPr><a:latin typeface="Wingdings"/></a:rPr><a:t>ü</a:t></a:r>'
    assert slide_with(text_box(f"<a:p>{arrow}{tick}</a:p>")) == ["Ship → ✓"]


@pytest.mark.parametrize(
    ("graphic", "shown"),
    [
        ("<a:tbl><a:tr><a:tc><a:p><a:r><a:t>Area</a:t></a:r></a:p></a:tc></a:tr></a:tbl>", "| Area |"),
        ('<chart xmlns="http://schemas.microsoft.com/office/drawing/2014/chartex"/>', "[chart or drawing, not shown]"),
    ],
    ids=["table", "waterfall"],
)
def test_what_only_a_newer_powerpoint_draws_is_not_passed_over(graphic, shown):
    frame = f"<p:graphicFrame><a:graphic><a:graphicData>{graphic}</a:graphicData></a:graphic></p:graphicFrame>"
    assert slide_with(f"<mc:AlternateContent {COMPATIBLE}><mc:Choice>{frame}</mc:Choice></mc:AlternateContent>") == [
        shown
    ]


def test_a_slide_tells_of_its_video():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_movie(BytesIO(b"film"), 0, 0, 9, 9)
    assert taken(saved(deck)).text == "[Slide 1]\n[video, not shown]"


def said(text):
    return f"<txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></txBody>"


@pytest.mark.parametrize(
    ("kind", "authors", "comments", "shown"),
    [
        (
            "commentAuthors",
            '<p:cmAuthor id="0" name="Ann"/>',
            '<p:cm authorId="0"><p:text>Too low</p:text></p:cm>',
            ["[Comment by Ann] Too low"],
        ),
        (
            "authors",
            '<author id="A" name="Ann"/><author id="B" name="Bo"/>',
            f'<cm authorId="A"><replyLst><reply authorId="B">{said("No")}</reply></replyLst>{said("Low?")}</cm>',
            ["[Comment by Ann] Low?", "[Comment by Bo] No"],
        ),
    ],
    ids=["classic", "threaded"],
)
def test_a_slide_shows_its_comments(kind, authors, comments, shown):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    namespaces = f'xmlns="http://schemas.microsoft.com/office/powerpoint/2018/8/main" {deck_namespaces("a", "p")}'
    for owner, name, xml in ((deck.part, kind, authors), (slide.part, "comments", comments)):
        part = DeckPart(
            DeckURI(f"/ppt/{name}.xml"), "text/xml", deck.part.package, f"<l {namespaces}>{xml}</l>".encode()
        )
        owner.relate_to(part, f"http://schemas.microsoft.com/office/2018/10/relationships/{name}")
    assert taken(saved(deck)).text.splitlines()[1:] == shown


def test_an_email_is_read_in_the_version_that_people_see():
    message = EmailMessage()
    message["Subject"], message["Bcc"] = "Terms", "legal@example.com"
    message.set_content("The notice period that we agreed on is 90 60 30 days")
    html = 'The notice period that we agreed on is <s>90</s> <b style="text-decoration:line-through">60</b> 30 days'
    message.add_alternative(html, subtype="html")
    assert taken(message.as_bytes()).text == (
        "Bcc: legal@example.com\nSubject: Terms\n\n"
        "The notice period that we agreed on is [struck out: 90] **[struck out: 60]** 30 days"
    )


def test_a_pdf_names_the_files_that_it_holds():
    writer = PdfWriter(BytesIO(pdf(1)))
    writer.add_attachment("prices.xlsx", b"")
    writer.write(data := BytesIO())
    assert taken(data.getvalue()).text.endswith("clause 1\n[Attached file, not read: prices.xlsx]")


def test_a_scan_of_several_pages_says_that_one_is_shown():
    page = Image.new("1", (9, 9))
    assert taken(saved(page, "tiff", save_all=True, append_images=[page, page])).note == "only the first of its 3 pages"
    assert not taken(saved(page, "tiff")).note
