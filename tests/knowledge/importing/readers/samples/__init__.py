"""A document, a workbook and a talk. Whatever says "secret" in them is hidden from their reader.

The files in this folder are LibreOffice's copies of them. To write those again:
`python -m tests.knowledge.importing.readers.samples`.
"""

from datetime import date, timedelta
from io import BytesIO
from pathlib import Path

import docx
import pptx
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image as Drawing
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font, PatternFill
from PIL import Image
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR

from tests.knowledge.importing.files import saved, workbook

FOLDER = Path(__file__).parent
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
CHANGE = 'w:id="9" w:author="A" w:date="2026-01-01T00:00:00Z"'


def word_xml(xml):
    return parse_xml(f"<w:body {WORD}>{xml}</w:body>")[:]


def picture():
    Image.new("L", (9, 9)).save(file := BytesIO(), "PNG")
    return file


def guide():
    document = docx.Document()
    document.styles.add_style("Aside", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.styles.add_style("Draft", WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles[
        "Aside"
    ]
    document.styles.add_style("Mute", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    document.add_heading("Guide", 0)
    document.add_heading("Fees", 1)
    line = document.add_paragraph("A box is ")
    line.add_run("secret 18").font.strike = True
    line.add_run("secret run ").font.hidden = True
    line.add_run("secret style ", "Mute")
    line._p.extend(word_xml(f"<w:del {CHANGE}><w:r><w:delText>secret</w:delText></w:r></w:del>"))
    line.add_run("10")
    line.add_run("4").font.superscript = True
    document.add_comment(line.add_run(" euros."), "secret comment")
    line._p.extend(word_xml('<w:r><w:footnoteReference w:id="2"/></w:r>'))
    note = "<w:r><w:t>Before tax.</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r>"
    notes = "".join(
        f'<w:footnote w:id="{n}" w:type="{kind}"><w:p>{note * (n == 2)}</w:p></w:footnote>'
        for n, kind in enumerate(("separator", "continuationSeparator", "normal"))
    )
    part = Part(
        PackURI("/word/footnotes.xml"),
        "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml",
        f"<w:footnotes {WORD}>{notes}</w:footnotes>".encode(),
    )
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    document.add_paragraph("secret paragraph", "Draft")
    document.add_heading("Rules", 1)
    document.add_paragraph("Lock it.", "List Number")
    document.add_paragraph("Keys are lent.")
    document.add_paragraph("No food.", "List Number")
    document.add_picture(picture())
    document.add_heading("Hotels", 1)
    document.add_paragraph("Caps", "Caption")
    table = document.add_table(3, 3)
    rows = ("Country", "City", "Cap"), ("France", "Paris", ""), ("", "Lyon", "110")
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    return saved(document)


def rates():
    struck = TextBlock(InlineFont(strike=True), "secret ")
    book = workbook(
        Rates=[
            ("Country", "City", "Cost", "Cap"),
            ("France", "Paris", "secret", 250_000),
            (None, "Lyon", "secret", timedelta(hours=37.5)),
            ("secret", "row", None, 1),
            ("secret", "struck", None, 2),
            (
                "Spain",
                CellRichText(struck, TextBlock(InlineFont(), "Bilbao")),
                None,
                date(2027, 3, 1),
            ),
            (),
            ("Question", "Answer", None, "Link"),
            ("Returns?", "Use the form.", None, "Form"),
        ],
        Pay=[("secret", "sheet")],
    )
    page = book["Rates"]
    page.merge_cells("A2:A3")
    for cell, style in {"D2": '0," k€"', "D3": "[h]:mm", "D6": "mmmm yyyy"}.items():
        page[cell].number_format = style
    for cell in page[5]:
        cell.font = Font(strike=True)
    page["D9"].hyperlink = "https://example.com/form"
    page["A1"].comment = Comment("secret comment", "A")
    page.row_dimensions[4].hidden = page.column_dimensions["C"].hidden = True
    book["Pay"].sheet_state = "hidden"
    return saved(book)


def talk():
    deck = pptx.Presentation()
    for title, text, notes in [
        ("Leave", "Ten days", "Say that it may change."),
        ("secret slide", "secret", "secret notes"),
        ("", "Area in m", ""),
    ]:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
        slide.notes_slide.notes_text_frame.text = notes
    deck.slides[1].element.set("show", "0")
    run = slide.placeholders[1].text_frame.paragraphs[0].add_run()
    run.text = "2"
    run.font._element.set("baseline", "30000")
    slide.shapes.add_picture(picture(), 0, 0)
    for left in (0, 2 * deck.slide_width):
        box = slide.shapes.add_textbox(left, 0, 10**6, 10**6)
        box.text = "secret shape"
        box.element[0][0].set("hidden", "0" if left else "1")
    return saved(deck)


def faint_text():
    document = docx.Document()
    line = document.add_paragraph("Open")
    line.add_run(" secret white").font.color.rgb = docx.shared.RGBColor(255, 255, 255)
    line.add_run(" secret tiny").font.size = docx.shared.Pt(1)
    line.add_run(" daily").font.italic = True
    shaded = '<w:pPr><w:shd w:val="clear" w:fill="003366"/></w:pPr>'
    white = '<w:r><w:rPr><w:color w:val="FFFFFF"/></w:rPr><w:t>Banner</w:t></w:r>'
    line._p.addnext(word_xml(f"<w:p>{shaded}{white}</w:p>")[0])
    line.add_run("2").font.superscript = True
    return saved(document)


def faint_cells():
    book = workbook(Sheet=[("City", "Cap"), ("Lyon", 110), ("secret", 1), ("secret", 2)])
    page = book.active
    for row, font in {1: Font(color="FFFFFF"), 3: Font(color="FFFFFF"), 4: Font(size=1)}.items():
        for cell in page[row]:
            cell.font = font
    for cell in page[1]:
        cell.fill = PatternFill("solid", "003366")
    page.conditional_formatting.add("B2", FormulaRule(["B2>200"], font=Font(strike=True)))
    page.add_image(Drawing(picture()), "F9")
    return saved(book)


def faint_slides():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[6]).shapes for _ in range(2))
    line = first.add_textbox(0, 0, 10**6, 10**6).text_frame.paragraphs[0]
    shown, white, tiny = (line.add_run() for _ in range(3))
    shown.text, white.text, tiny.text = "Open", "secret white", "secret tiny"
    white.font.color.theme_color, tiny.font.size = MSO_THEME_COLOR.BACKGROUND_1, pptx.util.Pt(1)
    second.add_picture(picture(), 0, 0, 4 * 10**6, 4 * 10**6)
    caption = second.add_textbox(0, 0, 10**6, 10**6).text_frame.paragraphs[0].add_run()
    caption.text, caption.font.color.rgb = "Banner", RGBColor(255, 255, 255)
    second.add_picture(picture(), 0, 0, 4 * 10**6, 4 * 10**6)
    return saved(deck)


ORIGINALS = {"guide.docx": guide, "rates.xlsx": rates, "talk.pptx": talk}
ORIGINALS |= {"faint.docx": faint_text, "faint.xlsx": faint_cells, "faint.pptx": faint_slides}


def sample(name):
    return ORIGINALS[name]() if name in ORIGINALS else (FOLDER / name).read_bytes()
