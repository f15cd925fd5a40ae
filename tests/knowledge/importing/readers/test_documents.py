"""Office documents and slides read as they are shown."""

from datetime import date, datetime
from email.message import EmailMessage
from io import BytesIO
from zipfile import ZipFile

import pytest
from docx import Document
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from knowledge.importing.blocks import Unread
from knowledge.importing.limits import Refused
from tests.knowledge.importing.files import pieces, read_file, saved
from tests.knowledge.importing.readers.samples import CHANGE, sample, word_xml

CAPS = (
    "| Country | City | Cap |\n| --- | --- | --- |\n| France | Paris |  |\n| France | Lyon | 110 |"
)


def zipped(parts):
    with ZipFile(buffer := BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def text_of(reading):
    return "\n\n".join(piece.content for piece in reading.pieces)


def word(xml):
    document = Document()
    document.element.body[:0] = word_xml(xml)
    return read_file("a.docx", saved(document))


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t xml:space='preserve'>{text}</w:t></w:r>"


def row(*cells, style=""):
    return f"<w:tr>{style}{''.join(f'<w:tc><w:p>{run(c)}</w:p></w:tc>' for c in cells)}</w:tr>"


def field(kind):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{kind}</w:ffData></w:fldChar></w:r>'
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


@pytest.mark.parametrize("name", ["guide.docx", "guide.odt"])
def test_document_reads_as_it_is_shown(name):
    reading = read_file(name, sample(name))
    assert [(piece.title, piece.content) for piece in reading.pieces] == [
        ("Guide › Fees", "A box is 10⁴ euros. (Before tax.)"),
        ("Guide › Rules", "1. Lock it.\n\nKeys are lent.\n\n2. No food."),
        ("Guide › Hotels", f"Caps\n\n{CAPS}"),
    ]
    assert (reading.unread, reading.unvetted) == ([Unread("picture", "Rules")], False)


@pytest.mark.parametrize("name", ["guide.rtf", "guide.doc"])
def test_rtf_under_either_name_leaves_out_hidden_text(name):
    reading = read_file(name, sample("guide.rtf"))
    assert ("guide › Fees", "A box is 10^4 euros. (Before tax.)") in pieces(
        name, sample("guide.rtf")
    )
    assert "secret" not in text_of(reading) and not reading.unvetted


def test_a_file_whose_hidden_text_cannot_be_told_apart_is_unvetted():
    reading = read_file("guide.doc", sample("guide.doc"))
    assert reading.unvetted and CAPS in text_of(reading)
    assert read_file("a.rtf", rb"{\rtf1 Shown \v\strike a\strike0 b\v0\par}").unvetted


@pytest.mark.parametrize(
    ("xml", "shown"),
    [
        ("<w:r><w:t>10</w:t><w:noBreakHyphen/><w:t>12</w:t></w:r>", "10-12"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>' + run(" Laser"), "☐ Laser"),
        (field("<w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox>") + run("A"), "☒A"),
        (
            field(
                "<w:ddList><w:result w:val='1'/>"
                "<w:listEntry w:val='No'/><w:listEntry w:val='Yes'/></w:ddList>"
            ),
            "Yes",
        ),
        (f"<w:fldSimple w:instr='DATE'>{run('3 March')}</w:fldSimple>", "3 March"),
        (run("18", "<w:dstrike/>") + run("22", "<w:vanish w:val='0'/>"), "22"),
        (
            f"<w:moveFrom {CHANGE}>{run('Old')}</w:moveFrom><w:ins {CHANGE}>{run('New')}</w:ins>",
            "New",
        ),
        (run("1") + run("st", "<w:vertAlign w:val='superscript'/>"), "1st"),
        (run("10") + run("n", "<w:vertAlign w:val='superscript'/>"), "10^n"),
    ],
)
def test_word_paragraph_reads_as_it_is_shown(xml, shown):
    assert text_of(word(f"<w:p>{xml}</w:p>")) == shown


def test_word_table_keeps_rows_in_a_control_and_drops_deleted_ones():
    deleted = row("Old", "1", style=f"<w:trPr><w:del {CHANGE}/></w:trPr>")
    wrapped = f"<w:sdt><w:sdtPr/><w:sdtContent>{row('Team', '49')}</w:sdtContent></w:sdt>"
    reading = word(f"<w:tbl>{row('Plan', 'Price')}{deleted}{wrapped}</w:tbl>")
    assert text_of(reading) == "| Plan | Price |\n| --- | --- |\n| Team | 49 |"


def test_an_unfilled_control_is_reported_and_its_prompt_left_out():
    control = f"<w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click')}</w:sdtContent>"
    reading = word(f"<w:p>{run('Name:')}<w:sdt>{control}</w:sdt></w:p>")
    assert (text_of(reading), reading.unread) == ("Name:", [Unread("form")])


def test_the_date_is_that_of_a_persons_last_save_and_never_a_templates():
    document = Document()
    document.add_paragraph("Text")
    assert read_file("a.docx", saved(document)).date is None
    about = document.core_properties
    about.comments, about.last_modified_by, about.modified = "", "Anne", datetime(2024, 5, 6)
    assert read_file("a.docx", saved(document)).date == date(2024, 5, 6)


@pytest.mark.parametrize("name", ["talk.pptx", "talk.odp"])
def test_a_slide_is_a_page_and_its_notes_stay_for_staff(name):
    reading = read_file(name, sample(name))
    assert [(piece.title, piece.content, piece.page, piece.note) for piece in reading.pieces] == [
        ("talk › Leave", "- Ten days", 1, False),
        ("talk › Leave", "Say that it may change.", 1, True),
        ("talk › 3", "- Area in m²", 3, False),
    ]
    assert (reading.omitted, reading.unread) == (["2"], [Unread("picture", page=3)])


def test_a_chart_is_a_table_of_its_values_as_they_are_shown():
    data, deck = CategoryChartData(number_format="0%"), Presentation()
    data.categories = [date(2026, 3, 1)]
    data.add_series("Share", [0.33])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 99, 99, data)
    assert "| 2026-03-01 | 33% |" in text_of(read_file("a.pptx", saved(deck)))


def test_opendocument_text_hidden_by_a_section_or_a_field_is_left_out():
    body = (
        '<t:section t:display="none"><t:p>secret</t:p></t:section>'
        '<t:p>secret<t:hidden-paragraph t:is-hidden="true"/></t:p>'
        '<t:p>Open <t:hidden-text t:is-hidden="true">secret</t:hidden-text>daily</t:p>'
    )
    names = "urn:oasis:names:tc:opendocument:xmlns"
    content = (
        f'<document-content xmlns="{names}:office:1.0" xmlns:t="{names}:text:1.0">'
        f"<body><text>{body}</text></body></document-content>"
    )
    assert pieces("a.odt", zipped({"content.xml": content})) == [("a", "Open daily")]


BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
    "b/book.opf": "<package><metadata><title>Handbook</title><date>2024-05-06</date></metadata>"
    '<manifest><item id="2" href="a%20b.xhtml"/><item id="1" href="z.xhtml"/></manifest>'
    '<spine><itemref idref="1"/><itemref idref="2"/></spine></package>',
    "b/z.xhtml": '<html><head><title/><link rel="stylesheet" href="s.css"/></head><body>'
    '<h1>Congés</h1><p>Ten days<a epub:type="noteref" href="a%20b.xhtml#n">1</a></p>'
    '<p class="draft">secret</p></body></html>',
    "b/a b.xhtml": '<h1>Pay</h1><p>Monthly</p><aside id="n">After a year</aside>',
    "b/s.css": ".draft { display: none }",
}


def test_book_is_read_in_its_order_under_its_styles_with_footnotes_in_place():
    assert pieces("a.epub", zipped(BOOK)) == [
        ("Handbook › Congés", "Ten days (After a year)"),
        ("Handbook › Pay", "Monthly"),
    ]


def test_mail_gives_its_body_once_and_names_its_attachments():
    mail = EmailMessage()
    mail["Subject"], mail["From"], mail["Bcc"] = "Congés", "hr@a.example", "secret@a.example"
    mail["Date"] = "Mon, 06 May 2024 10:00:00 +0200"
    mail.set_content("Десять дней")
    assert pieces("a.eml", bytes(mail)) == [("Congés", "Десять дней\n\n— hr@a.example")]
    page = '<meta charset="cp1252"><p>Десять дней<p hidden>secret'
    mail.add_alternative(page, subtype="html", charset="koi8-r")
    mail.add_attachment(b"%PDF", "application", "pdf", filename="rules.pdf")
    reading = read_file("a.eml", bytes(mail))
    assert text_of(reading) == "Десять дней\n\n— hr@a.example"
    assert (reading.date, reading.unread) == (date(2024, 5, 6), [Unread("attachment", "rules.pdf")])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.odt", zipped({"META-INF/manifest.xml": "<m:encryption-data/>"})),
        (
            "a.epub",
            zipped(BOOK | {"META-INF/encryption.xml": '<e><CipherReference URI="b/z.xhtml"/></e>'}),
        ),
        ("a.eml", b"Content-Type: multipart/encrypted; boundary=a\n\n--a--"),
    ],
    ids=["odt", "epub", "eml"],
)
def test_encrypted_file_is_refused_as_such(name, data):
    with pytest.raises(Refused, match="encrypted"):
        read_file(name, data)


def test_digits_that_are_only_moved_up_are_a_superscript():
    lifted = run("4", "<w:position w:val='8'/>")
    assert text_of(word(f"<w:p>{run('10')}{lifted}</w:p>")) == "10⁴"


def test_old_word_file_tells_superscripts_from_digits_and_italics():
    assert "10⁴ euros" in text_of(read_file("guide.doc", sample("guide.doc")))
    assert " daily²" in text_of(read_file("faint.doc", sample("faint.doc")))


@pytest.mark.parametrize("name", ["faint.docx", "faint.odt"])
def test_white_and_tiny_text_is_left_out_and_reported_but_not_white_on_blue(name):
    reading = read_file(name, sample(name))
    assert (text_of(reading), reading.unvetted) == ("Open daily²\n\nBanner", False)
    assert reading.omitted == ["“secret white”", "“secret tiny”"]


def test_rtf_with_white_or_tiny_text_waits_for_an_editor():
    assert read_file("faint.rtf", sample("faint.rtf")).unvetted


def test_text_under_a_black_highlighter_is_left_out():
    marked = run("Dupont", "<w:highlight w:val='black'/>")
    assert text_of(word(f"<w:p>{run('Paid to ')}{marked}</w:p>")) == "Paid to"


def test_picture_in_front_of_the_text_waits_for_an_editor():
    names = "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
    anchor = f'<anchor xmlns="{names}" behindDoc="0"><wrapNone/><blipFill/></anchor>'
    assert word(f"<w:p>{run('Pay')}<w:r><w:drawing>{anchor}</w:drawing></w:r></w:p>").unvetted


@pytest.mark.parametrize("name", ["faint.pptx", "faint.odp"])
def test_faint_text_of_a_slide_is_left_out_and_a_covered_one_waits_for_an_editor(name):
    reading = read_file(name, sample(name))
    assert text_of(reading).split() == ["Open", "Banner"]
    assert reading.unvetted and Unread("cover", page=2) in reading.unread
