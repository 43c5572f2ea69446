"""The model sees what a reader sees: filled-in forms, struck words, powers and equations."""

import asyncio
from email.message import EmailMessage
from io import BytesIO
from zipfile import ZipFile

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DecodedStreamObject, NameObject, read_object

from bot.features.attachments import formats, read_tool
from bot.features.attachments.formats import parse_file
from storage.conversation.attachments import StoredFile
from tests.bot.attachments.samples import pdf, rewritten, saved, taken, zipped
from tests.standins.scripted import Calls


def pdf_with(content=b"BT /F 12 Tf 10 100 Td (Notice: ninety days) Tj ET", *annotations):
    writer = PdfWriter(BytesIO(pdf(1)))
    (stream := DecodedStreamObject()).set_data(content)
    writer.pages[0].replace_contents(stream)
    written = [f"<< /Rect [10 98 150 110] {annotation} >>".encode() for annotation in annotations]
    writer.pages[0][NameObject("/Annots")] = ArrayObject(read_object(BytesIO(text), None) for text in written)
    writer.write(data := BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    ("annotation", "shown"),
    [
        ("/Subtype /Widget /FT /Tx /T (Payee) /V (Larch Supply)", "[Form field Payee: Larch Supply]"),
        ("/Subtype /Widget /Parent << /FT /Tx /T (f1) /TU (Amount) /V (18.50) >>", "[Form field Amount: 18.50]"),
        ("/Subtype /Widget /FT /Tx /T (Date)", "[Form field Date: (empty)]"),
        ("/Subtype /Widget /FT /Btn /T (Paid) /V /Yes", "[Form field Paid: ☒]"),
        ("/Subtype /Widget /FT /Btn /T (By) /V /Card /AP << /N << /Cash 1 >> >>", "[Form field By: ☐ Cash]"),
        ("/Subtype /Widget /FT /Ch /T (Site) /V (2) /Opt [[(2) (Ghent)]]", "[Form field Site: Ghent]"),
        ("/Subtype /Widget /F 2 /FT /Tx /T (Hidden) /V (x)", "ninety days"),
        ("/Subtype /FreeText /Contents (Approved)", "[Written on the page: Approved]"),
        ("/Subtype /Text /T (Ann) /Contents (Too long)", "[Comment by Ann: Too long]"),
        ("/Subtype /StrikeOut", "[Struck out: some or all of “Notice: ninety days”]"),
    ],
)
def test_what_is_filled_in_or_noted_on_a_pdf_is_shown(annotation, shown):
    assert taken(pdf_with(b"BT /F 12 Tf 10 100 Td (Notice: ninety days) Tj ET", annotation)).text.endswith(shown)


def test_a_power_in_a_pdf_is_no_digit_of_its_number():
    content = b"BT /F 12 Tf 10 100 Td (10) Tj /F 8 Tf 13.4 4 Td (4) Tj /F 12 Tf 4.5 -4 Td ( cells) Tj ET"
    assert taken(pdf_with(content)).text.endswith("10⁴ cells")


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(data):
    return f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'


def math(tag, **parts):
    inner = "".join(
        f"<m:{name}>{text if '<' in text else f'<m:r><m:t>{text}</m:t></m:r>'}</m:{name}>"
        for name, text in parts.items()
    )
    return f"<m:{tag}>{inner}</m:{tag}>"


@pytest.mark.parametrize(
    ("xml", "shown"),
    [
        (run("nine", "<w:strike/>") + run("ty ", "<w:dstrike/>") + run("thirty"), "[struck out: ninety] thirty"),
        (run("valid", '<w:strike w:val="0"/>') + run("unseen", "<w:vanish/>"), "valid"),
        (run("old", '<w:rStyle w:val="Gone"/>'), "[struck out: old]"),
        (run("10") + run("-4", '<w:vertAlign w:val="superscript"/>'), "10⁻⁴"),
        (run("x") + run("max", '<w:vertAlign w:val="subscript"/>'), "x_(max)"),
        (field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>') + run(" Paid"), "☒ Paid"),
        (field('<w:checkBox><w:default w:val="0"/></w:checkBox>') + run(" Paid"), "☐ Paid"),
        (field('<w:ddList><w:result w:val="1"/><w:listEntry w:val="No"/><w:listEntry w:val="Yes"/></w:ddList>'), "Yes"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "☑"),
        (
            f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Name')}</w:sdtContent></w:sdt>",
            "[not filled in: Name]",
        ),
        (f"<m:oMath>{math('f', num='a+b', den='2')}</m:oMath>", "((a+b)/2)"),
        (f"<m:oMath>{math('rad', e=math('sSup', e='b', sup='2'))}</m:oMath>", "√(b²)"),
        (f"<m:oMath>{math('nary', sub='0', sup='n', e='x')}</m:oMath>", "∫₀^(n)(x)"),
    ],
)
def test_a_word_paragraph_reads_as_it_looks(xml, shown):
    document = docx.Document()
    document.styles.add_style("Gone", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.strike = True
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{xml}</w:p>"))
    assert taken(saved(document)).text == shown


def test_a_workbook_shows_struck_cells_powers_and_comments():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append([90, 77])
    sheet["A1"].font, sheet["A1"].comment = Font(strike=True), Comment("Now 120", "Ann")
    sheet.column_dimensions["B"].hidden = True
    # Excel keeps each text in a table of its own, which openpyxl does not write.
    power = '<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>4</t></r>'
    archive = ZipFile(BytesIO(rewritten(saved(book), "xl/worksheets/sheet1.xml", b't="n"><v>77<', b't="s"><v>0<')))
    files = {name: archive.read(name) for name in archive.namelist()}
    files["xl/sharedStrings.xml"] = f'<sst xmlns="{SHEET_MAIN_NS}"><si>{power}</si></sst>'
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    files["[Content_Types].xml"] = files["[Content_Types].xml"].replace(b"</Types>", listed.encode())
    _, row, comment, hidden = taken(zipped(files)).text.splitlines()
    assert row == "| [struck out: 90] | 10⁴ |" and "hidden" in hidden and comment.endswith("A1] Now 120")


@pytest.mark.parametrize(("look", "shown"), [('strike="sngStrike"', "[struck out: 4]"), ('baseline="30000"', "⁴")])
def test_a_slide_shows_struck_words_and_powers(look, shown):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "4"
    data = rewritten(saved(deck), "ppt/slides/slide1.xml", b"<a:t>", f"<a:rPr {look}/><a:t>".encode())
    assert taken(data).text == f"[Slide 1]\n# {shown}"


def test_an_email_shows_struck_words_and_powers():
    message = EmailMessage()
    message["Subject"] = "Terms"
    message.set_content('<s>90</s> <span style="text-decoration:line-through">60</span> 10<sup>4</sup>', subtype="html")
    assert taken(message.as_bytes()).text.endswith("[struck out: 90] [struck out: 60] 10⁴")


@pytest.mark.parametrize("output", [b"cos\nsystem\n.", b'{"media_type": 5}', b""])
async def test_what_a_reader_writes_is_only_ever_data(output, monkeypatch):
    start = asyncio.create_subprocess_exec
    script = f"import sys; sys.stdin.buffer.read(); sys.stdout.buffer.write({output!r})"
    monkeypatch.setattr(
        formats.asyncio, "create_subprocess_exec", lambda python, *_, **how: start(python, "-c", script, **how)
    )
    [blob] = await parse_file(StoredFile("T", "C", "key", "a.pdf", 0), pdf(1))
    assert blob.note == "it is damaged"


async def test_pages_that_are_asked_for_together_hold_the_file_once(slack, monkeypatch):
    load, show, held, most = read_tool._named_text, read_tool._show, [], []

    async def loading(*arguments):
        held.append(1)
        most.append(len(held))
        return await load(*arguments)

    monkeypatch.setattr(read_tool, "_named_text", loading)
    monkeypatch.setattr(read_tool, "_show", lambda *arguments: held.pop() and show(*arguments))
    slack.model.script = [Calls("read", {"ref": "f1"}, *(("read", {"ref": "f1", "page": page}) for page in (2, 3)))]
    await slack.ask("read", files={"big.log": b"a line of the log\n" * 20_000})
    assert most == [1, 1, 1]
