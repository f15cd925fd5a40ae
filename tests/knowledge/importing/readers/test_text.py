"""Plain text and Markdown: encodings, titles and front matter."""

import json

import pytest

from knowledge.importing.blocks import Unread
from knowledge.importing.limits import Refused
from knowledge.importing.readers import markdown
from tests.knowledge.importing.files import pieces, read_file


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8-sig", "Өвлийн амралт"),
        ("utf-16", "Өвлийн амралт"),
        ("utf-16-le", "Voyez M. Lefèvre"),
        ("cp1252", "Voyez M. Lefèvre, c’est 5 €"),
        ("cp1251", "Отпуск составляет 25 дней"),
        ("cp1256", "الإجازة السنوية خمسة أسابيع"),
        ("gbk", "员工每年有二十五天带薪休假"),
    ],
)
def test_text_is_read_as_windows_saves_it(encoding, text):
    assert pieces("Notes.TXT", f"{text}\r\n".encode(encoding)) == [("Notes", text)]


@pytest.mark.parametrize(
    ("row", "encoding"),
    [("Oak Desk,£{}", "cp1252"), ("Café crème;{},50 €", "cp1252"), ("Oak Desk;{} руб.", "cp1251")],
)
def test_price_list_keeps_its_currency(row, encoding):
    text = "\n".join(map(row.format, range(40)))
    assert pieces("a.txt", text.encode(encoding)) == [("a", text)]


def test_accent_far_into_a_file_decides_its_encoding():
    data = ("Plain words. " * 20_000 + "Voyez M. Lefèvre.").encode("cp1252")
    assert pieces("long.txt", data)[-1][1].endswith("Lefèvre.")


def test_front_matter_gives_the_title_and_link():
    reading = read_file("a.md", b"---\ntitle: 'Leave'\nurl: https://a.example/leave\n---\nTen days")
    assert (reading.title, reading.url) == ("Leave", "https://a.example/leave")
    assert [piece.content for piece in reading.pieces] == ["Ten days"]


@pytest.mark.parametrize(
    ("text", "title"),
    [("# Leave\na\n## RTT\nb", "Leave"), ("# Leave\na\n# Pay\nb", "notes"), ("a", "notes")],
)
def test_only_a_heading_over_the_whole_file_names_it(text, title):
    assert read_file("notes.md", text.encode()).title == title


def test_json_lines_row_of_ordinary_size_stays_one_fragment():
    rows = [
        {"id": 1, "title": "Leave", "content": "Ten days. " * 250, "url": "https://a.example/1"},
        {"title": None, "content": "Odd\0 \ud800text\u2028here", "url": "javascript:alert(1)"},
        {"title": "Draft", "content": ""},
    ]
    reading = read_file("a.jsonl", "\n\n".join(map(json.dumps, rows)).encode())
    assert [(piece.title, piece.content, piece.url) for piece in reading.pieces] == [
        ("Leave", rows[0]["content"].strip(), "https://a.example/1"),
        ("", "Odd text here", ""),
    ]
    assert reading.omitted == ["5"]


def test_json_lines_may_hold_a_raw_line_separator():
    assert pieces("a.jsonl", '{"content": "a\u2028b"}') == [("", "a b")]


@pytest.mark.parametrize(
    "line", ["{oops", "[1]", '{"text": "a"}', '{"content": ["a"]}', "[" * 9999]
)
def test_bad_json_line_is_named(line):
    with pytest.raises(Refused, match="Line 2 "):
        pieces("a.jsonl", f'{{"content": "fine"}}\n{line}')


@pytest.mark.parametrize(
    "front",
    [
        '+++\ntitle = "Paid leave"\nnote = "secret"\n[menu]\ntitle = "Other"\n+++',
        "---\n# secret\nside-bar: 2\nTitle: >\n  Paid\n  leave\ntags:\n- secret\n...",
        "---\ntitle: Paid leave # secret\nnote: not: [valid\n---",
        '{\n  "title": "Paid leave",\n  "note": "secret"\n}',
        ';;;\n"title": "Paid leave",\n"note": "secret"\n;;;',
        "Title: Paid leave\nStatus: secret",
    ],
)
def test_front_matter_of_any_form_gives_a_title_and_no_text(front):
    assert pieces("a.md", f"{front}\n\nTen days") == [("Paid leave", "Ten days")]


def test_text_between_two_rules_is_not_front_matter():
    assert "Closed" in pieces("a.md", "---\n\nClosed on Sundays.\n\n---\nTen days")[0][1]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('{% alert "Careful" %} Wet floor.{% endalert %}', "Careful Wet floor."),
        ("{{< note >}}Wet floor.{{< /note >}}", "Wet floor."),
        ('{% if a == "b" %}Open{% endif %}{% include "x.html" %}', "Open"),
        ("Open{% comment %}secret{% endcomment %}{# secret #}<!-- secret -->.", "Open."),
        ('See [the\nform]({% page "/form/" %}).', "See the\nform."),
        ('[Form]({% link "https://a.example/f" %})', "[Form](https://a.example/f)"),
        ("Type `{{ name }}` or {% raw %}{{ city }}{% endraw %}", "Type `{{ name }}` or {{ city }}"),
        ("::: tip Remember\nBook early.\n:::", "Remember\nBook early."),
        ("Leave[^1] is paid.\n\n[^1]: After a\n    year.", "Leave (After a year.) is paid."),
        ("<table><tr><th>A<th>B\n\n<tr><td>1<td>2</table>", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
    ],
)
def test_markdown_reads_as_its_site_shows_it(written, shown):
    assert pieces("a.md", written) == [("a", shown)]


def test_variable_is_reported_and_the_last_change_dates_the_page():
    content = markdown.read(b"---\ndate: 2020-01-01\nlastmod: 2026-03-04\n---\n{{ site.n }} days")
    assert Unread("object", "{{ site.n }}") in content.blocks
    assert str(content.date) == "2026-03-04"


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("Иван", "cp1251"), ("假期", "gbk"), ("نعم", "cp1256"), ("José", "cp1252"), ("José", "utf-8")],
)
def test_one_word_can_tell_the_encoding(words, encoding):
    assert pieces("a.txt", f"Desk {words}".encode(encoding)) == [("a", f"Desk {words}")]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("грн", "cp1251"), ("да", "cp1251"), ("是", "gbk"), ("لا", "cp1256"), ("à", "cp1252")],
)
def test_one_that_does_not_is_refused_with_its_readings(word, encoding):
    with pytest.raises(Refused, match=f"{word}.*UTF-8"):
        pieces("a.txt", f"Desk 20 {word}".encode(encoding))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Отпуск составляет двадцать пять дней", "koi8-r"), ("年次有給休暇は二十五日です。", "cp932")],
)
def test_a_longer_text_may_be_in_another_code_page(text, encoding):
    assert pieces("a.txt", text.encode(encoding)) == [("a", text)]


def test_text_under_a_condition_waits_for_an_editor():
    reading = read_file("a.md", "Open. {% if staff %}The code is 4711.{% endif %}")
    assert reading.unvetted and reading.unread == [Unread("condition", "{% if staff %}")]
    assert not read_file("a.md", "Type `{% if staff %}`.").unvetted
