"""Makes files to attach, and reads one without starting a process."""

from dataclasses import replace
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from bot.features.attachments.formats import stored
from bot.features.attachments.readers.contents import Unreadable
from bot.features.attachments.readers.kinds import read
from storage.conversation.attachments import StoredFile


def taken(data):
    blob = StoredFile("T", "C", "key", "misleading.txt", 0)
    try:
        return stored(blob, data, read(data))[0]
    except Unreadable as reason:
        return replace(blob, note=str(reason))


def saved(document, *arguments, **options):
    document.save(data := BytesIO(), *arguments, **options)
    return data.getvalue()


def pdf(pages, password=None):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for number in range(1, pages + 1):
        page, stream = writer.add_blank_page(200, 200), DecodedStreamObject()
        page[NameObject("/Resources")][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        stream.set_data(b"BT /F 12 Tf (clause %d) Tj ET" % number)
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(data := BytesIO())
    return data.getvalue()


def zipped(files):
    with ZipFile(data := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def rewritten(data, name, old, new):
    """An office file as another program would have saved it."""
    archive = ZipFile(BytesIO(data))
    assert old in archive.read(name)
    return zipped(
        {each: archive.read(each) for each in archive.namelist()} | {name: archive.read(name).replace(old, new)}
    )
