"""A PDF's headings, date and visible text."""

from io import BytesIO

import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

from knowledge.importing.blocks import Unread
from knowledge.importing.limits import Refused
from knowledge.importing.readers.pdf import picture
from tests.knowledge.importing.files import SCAN, pdf, pieces, read_file

BODY = "Employees get ten days of rest in each calendar year."


def test_larger_type_makes_headings_that_carry_over_pages():
    data = pdf([("Guide", 18), ("Leave", 14), BODY], ["They do not carry over.", ("Pay", 14), BODY])
    assert [(p.title, p.page, p.content) for p in read_file("Scan.PDF", data).pieces] == [
        ("Guide › Leave", 1, BODY),
        ("Guide › Leave", 2, "They do not carry over."),
        ("Guide › Pay", 2, BODY),
    ]


def test_bookmarks_make_headings_of_lines_in_ordinary_type():
    data = pdf(["Leave", "RTT", BODY, "Pay", BODY], bookmarks={"Leave": 0, "RTT": 1, "Pay": 0})
    assert [title for title, _ in pieces("a.pdf", data)] == ["a › Leave › RTT", "a › Pay"]


def test_running_header_and_footer_are_kept_once_and_a_table_header_on_every_page():
    rows = ["City Limit\nLyon 110", "City Limit\nParis 160", "City Limit\nNice 120"]
    pages = [
        ["Brindille 2", "", *text.split("\n"), "", f"Page {number} of 3"]
        for number, text in enumerate(rows, 1)
    ]
    first = f"Brindille 2\n{rows[0]}\nPage 1 of 3"
    assert [text for _, text in pieces("a.pdf", pdf(*pages))] == [first, *rows[1:]]
    bare = pdf(*(text.split("\n") for text in rows))
    assert [text for _, text in pieces("a.pdf", bare)] == rows


@pytest.mark.parametrize("lines", [[SCAN], [SCAN, "Scanned by a phone"]])
def test_scanned_pdf_gives_no_text_and_names_its_pages(lines):
    reading = read_file("a.pdf", pdf(lines, lines))
    assert (reading.pieces, reading.unread) == ([], [Unread("scan", page=n) for n in (1, 2)])


def test_scanned_page_among_others_is_reported():
    reading = read_file("a.pdf", pdf([BODY], [SCAN], [], [SCAN, BODY]))
    assert reading.unread == [Unread("scan", page=2)]


def test_pdf_is_dated_by_its_last_change():
    assert str(read_file("a.pdf", pdf([BODY], invariant=True)).date) == "2000-01-01"


def test_ruled_table_repeats_its_merged_cells():
    rows = [["Country", "City", "Cap"], ["France", "Lyon", "In town\nonly"], ["", "Nice", ""]]
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("SPAN", (0, 1), (0, 2))]
    table = Table([*rows, ["Spain", "Bilbao", "130"]], colWidths=90, style=style)
    SimpleDocTemplate(file := BytesIO()).build([table])
    assert pieces("a.pdf", file.getvalue())[0][1].splitlines()[2:] == [
        "| France | Lyon | In town only |",
        "| France | Nice |  |",
        "| Spain | Bilbao | 130 |",
    ]


def test_pages_past_the_thousandth_are_read():
    assert read_file("a.pdf", pdf(*[[]] * 1000, [BODY])).pieces[0].page == 1001


def test_header_that_names_each_chapter_is_left_out():
    names = ["Leave", "Leave", "Pay", "Travel"]
    pages = [[f"Chapter on {name} {n}", "", "", BODY] for n, name in enumerate(names, 7)]
    assert [text for _, text in pieces("a.pdf", pdf(*pages))][1:] == [BODY] * 3


def test_watermark_and_text_that_is_not_seen_are_left_out():
    canvas = Canvas(BytesIO(), cropBox=(0, 400, 595, 842))
    canvas.drawString(40, 800, BODY)
    canvas.drawString(40, 100, "Cropped")
    canvas.setFillGray(1)
    canvas.drawString(40, 700, "White")
    canvas.setFillGray(0.8)
    canvas.setFontSize(60)
    canvas.drawString(40, 600, "COPY")
    canvas.setFillGray(0)
    canvas.rotate(45)
    canvas.drawString(500, 200, "DRAFT")
    assert pieces("a.pdf", canvas.getpdfdata()) == [("a", BODY)]


def test_text_that_a_box_hides_is_left_out():
    canvas = Canvas(BytesIO())
    canvas.drawString(40, 800, "Paid to Dupont each month")
    canvas.rect(80, 796, 41, 14, fill=1, stroke=0)
    canvas.rect(40, 696, 200, 14, fill=1, stroke=0)
    canvas.drawString(40, 700, "Black on black")
    canvas.setFillGray(0.9)
    canvas.rect(40, 596, 200, 14, fill=1, stroke=0)
    canvas.setFillGray(0)
    canvas.drawString(40, 600, "Shaded")
    assert pieces("a.pdf", canvas.getpdfdata()) == [("a", "Paid to each month\nShaded")]


def test_values_of_a_form_follow_their_labels():
    canvas = Canvas(BytesIO())
    for y, label, value in (700, "Shift", "Night"), (650, "Phone", "7788"):
        canvas.drawString(50, y, label)
        canvas.acroForm.textfield(name=label, value=value, x=150, y=y - 8, height=20)
    canvas.showPage()
    assert pieces("a.pdf", canvas.getpdfdata()) == [("a", "Shift Night\nPhone 7788")]


def test_typed_field_is_read_and_a_tick_and_a_picture_are_reported():
    canvas = Canvas(BytesIO())
    canvas.drawString(40, 800, BODY)
    canvas.acroForm.textfield(name="gate", value="Gate C", x=40, y=700)
    canvas.acroForm.checkbox(name="dental", checked=True, x=40, y=650)
    canvas.drawImage(ImageReader(Image.effect_noise((80, 80), 50)), 40, 200, 300, 300)
    canvas.showPage()
    reading = read_file("a.pdf", canvas.getpdfdata())
    assert "Gate C" in reading.pieces[0].content
    assert reading.unread == [Unread("picture", page=1), Unread("form", page=1)]


@pytest.mark.parametrize(
    ("start", "end", "word"),
    [
        ("infor-", "mation", "information"),
        ("self-", "help", "self-help"),
        ("h-", "r@a.fr", "h-r@a.fr"),
    ],
)
def test_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs(start, end, word):
    assert pieces("a.pdf", pdf([f"See {start}", f"{end} now"])) == [("a", f"See {word} now")]


def test_dotted_contents_go_and_a_dotted_price_list_stays():
    dots = "." * 60
    contents = [f"{name} {dots} 2" for name in ("Leave", "Pay", "Travel")]
    prices = [f"Tea {dots} 2", f"Cake {dots} 3", f"Soup {dots} 5"]
    data = pdf(contents, [("Leave", 14), BODY, ("Pay", 14), BODY, ("Travel", 14), *prices])
    found = pieces("a.pdf", data)
    assert [title for title, _ in found] == ["a › Leave", "a › Pay", "a › Travel"]
    assert found[2][1].replace(".", "").split() == ["Tea", "2", "Cake", "3", "Soup", "5"]


def test_pdf_with_a_password_is_refused():
    with pytest.raises(Refused, match="encrypted"):
        pieces("a.pdf", pdf([BODY], encrypt="secret"))


def test_pdf_that_opens_without_a_password_is_read():
    data = pdf([BODY], encrypt=StandardEncryption("", "owner", canPrint=0))
    assert pieces("a.pdf", data) == [("a", BODY)]


def test_page_printed_by_a_browser_reads_as_it_was_written(page):
    sections = {
        "Office": "𝐀𝐁𝐂 The office is efficient.",
        "Чөлөө": "Ажилтан жилд 25 өдөр амарна.",
        "休假": "员工每年有二十五天带薪休假。",
        "الإجازة السنوية": "استخدم شبكة Brindille Staff في المكتب بسعر 12.5 يورو.",
        "الرسوم": "يعمل بنظام Windows 11 Pro أو Office 365 (للفترة 2026-2027) فقط.",
        "السفر": "الحد الأقصى 1,500 ريال (شامل الضريبة) عبر SAP Concur خلال يوم.",
        "Greeting": "The words سلام عليكم are a greeting.",
    }
    page.set_content("".join(f"<h2>{h}</h2><p dir=auto>{p}</p>" for h, p in sections.items()))
    assert pieces("a.pdf", page.pdf()) == [(f"a › {h}", p) for h, p in sections.items()]

    rows = "".join(f"<tr><td>Town {n}<td>{100 + n}<td>{n % 2 or ''}" for n in range(70))
    page.set_content(f"<table border=1><tr><th>City<th>Hotel<th>Meal{rows}</table>")
    parts = read_file("a.pdf", page.pdf()).pieces
    assert {part.content.splitlines()[0] for part in parts} == {"| City | Hotel | Meal |"}
    assert [line for part in parts for line in part.content.splitlines()[2:]] == [
        f"| Town {n} | {100 + n} | {n % 2 or ''} |" for n in range(70)
    ]

    text = " ".join(f"Rule {n} applies to all of the staff." for n in range(30))
    price = "<p>It is <s>18</s> 22 euros for 10<sup>4</sup> sheets."
    page.set_content(f"<div style='columns: 2'>{text}</div>{price}")
    read = " ".join(content for _, content in pieces("a.pdf", page.pdf()))
    assert read.split() == f"{text} It is ~~18~~ 22 euros for 10⁴ sheets.".split()

    page.set_content(
        "<h2>Leave</h2><p>It lasts 16 weeks<sup>1</sup> for all.<h2>Pay</h2>"
        "<p style='width: 60px'>re&shy;imbursement<p><input type=checkbox> Dental care"
        "<p style='font-size: 11px'><sup>1</sup> After a year"
    )
    reading = read_file("a.pdf", page.pdf())
    assert [piece.content for piece in reading.pieces] == [
        "It lasts 16 weeks (After a year) for all.",
        "reimbursement\nDental care",
    ]
    assert reading.unread == [Unread("form", page=1)]

    page.set_content(
        "<table style='font: 13px sans-serif'><tr><th>Room<th>Day<th>Night<tr><td>Blue<td>10<td>20"
        "<tr><td>Red<td><td>25<tr><td>Green room<td>14<td></table>"
    )
    assert pieces("a.pdf", page.pdf())[0][1].endswith("| Green room | 14 |  |")


def test_picture_of_a_page_is_bounded_whatever_its_size():
    image = Image.open(BytesIO(picture(pdf([BODY], [SCAN], pagesize=(14000, 7000)), 2)))
    assert (image.format, max(image.size) <= 2000) == ("JPEG", True)


@pytest.mark.parametrize("cover", ["picture", "large box", "form", "typed over", "transparent"])
def test_text_that_is_painted_over_is_left_out(cover):
    canvas = Canvas(BytesIO())
    canvas.drawString(40, 800, BODY)
    canvas.drawString(40, 600, "Dupont")
    if cover == "picture":
        canvas.drawImage(ImageReader(Image.effect_noise((80, 80), 50)), 30, 590, 100, 30)
    else:
        canvas.setFillGray(1, 0.3 if cover == "transparent" else 1)
        canvas.rect(0, 0, 595, 700, fill=1, stroke=0)
    if cover == "form":
        canvas.acroForm.textfield(name="gate", x=40, y=720)
    if cover == "typed over":
        canvas.setFillGray(0)
        canvas.drawString(42, 600, "Nobody")
    canvas.showPage()
    rest = {"typed over": ["Nobody"], "transparent": ["Dupont"]}.get(cover, [])
    assert pieces("a.pdf", canvas.getpdfdata())[0][1].split() == [*BODY.split(), *rest]


def test_page_whose_text_is_all_under_a_picture_is_read_and_waits_for_an_editor():
    reading = read_file("a.pdf", pdf([BODY, SCAN]))
    assert (reading.pieces[0].content, reading.unvetted) == (BODY, True)
