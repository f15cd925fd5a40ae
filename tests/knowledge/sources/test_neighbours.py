"""What a source's pages repeat is kept once."""

from pathlib import Path

import pytest

from knowledge.models import Document, Fragment
from tests.knowledge.sources.test_folders import _in_an_empty_folder, run, texts, write  # noqa: F401

BANNER = "We use cookies to make this site better."
FOOTER = "Call us on 01 23 45 67 89, on any weekday."
RULE = "Claims must be filed within thirty days."


def own(n):
    return f"Topic {n} " + " ".join(f"word{n}x{k}" for k in range(20))


def site(name="site/{}.html", count=8):
    return [
        write(
            name.format(n),
            f"<title>Page {n}</title><p>{BANNER}</p><h2>About</h2><p>{own(n)}</p>"
            f"<ul><li>Up</li><li>Up to page {n}</li></ul><p>{FOOTER}</p>",
        )
        for n in range(count)
    ]


def holding(text, **filters):
    return Fragment.objects.filter(content__contains=text, **filters).count()


@pytest.mark.parametrize("name", ["site/{}.html", "site/{}/index.html"])
def test_what_most_pages_open_and_close_with_is_kept_once_and_reported(name):
    site(name)
    assert run("site").count(f"most pages repeat it: “{BANNER}”") == 7
    assert [holding(text) for text in (BANNER, FOOTER, "- Up")] == [1, 1, 1]
    assert all(holding(own(n)) for n in range(8))


def test_page_imported_alone_gives_what_its_folder_would():
    for page in site():
        run(page)
    assert holding(FOOTER) == 1
    assert "8 unchanged" in run("site")


def test_footer_passes_to_another_page_when_its_own_has_gone():
    site()
    run("site")
    Path(Document.objects.get(fragments__content__contains=FOOTER).key).unlink()
    run("site", "--prune")
    assert holding(FOOTER) == 1


def test_hidden_text_stays_hidden_when_it_loses_its_footer():
    site(count=3)
    run("site", "--audience=public")
    Fragment.objects.filter(content__contains="Topic").update(audience="staff")
    site()
    run("site", "--audience=public")
    assert holding(FOOTER) == 1
    assert [holding(f"Topic {n}", audience="public") for n in range(4)] == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "layout",
    [
        "{rule}\n\nIn country {n}.\n\n{footer}",
        "{own}\n\n{rule}\n\n{own}\n\n{footer}",
        "{own}\n\n## Claims\n\n{rule}\n\n{footer}",
        "{rule}\n\n{footer}",
    ],
)
def test_policies_that_differ_by_country_keep_all_their_text(layout):
    for n in range(8):
        write(f"hr/{n}.md", layout.format(rule=RULE, footer=FOOTER, own=own(n), n=n))
    assert "Left out" not in run("hr")
    assert holding(RULE) == holding(FOOTER) == 8


def test_rule_that_closes_every_policy_stays_in_each_and_the_footer_goes():
    for n in range(8):
        write(f"hr/{n}.md", f"{own(n)}\n\n{RULE}\n\n{FOOTER}")
    run("hr")
    assert (holding(RULE), holding(FOOTER)) == (8, 1)


@pytest.mark.parametrize(
    "layout", ["Author:\n\n{own}", "- Leave: 25 days\n- Country {n}\n\n- Passport\n- Visa"]
)
def test_label_or_list_that_every_page_needs_is_not_a_menu(layout):
    for n in range(6):
        write(f"hr/{n}.md", layout.format(own=own(n), n=n))
    assert "Left out" not in run("hr")


def test_two_versions_of_one_file_keep_their_text():
    versions = [f"{RULE}\n\n{own(n)}" for n in range(2)]
    for n, text in enumerate(versions):
        write(f"hr/{n}.md", text)
    run("hr")
    assert texts() == versions


@pytest.mark.parametrize("link", ["../css/a.css?v=2", "/css/a.css"])
def test_page_is_read_under_its_linked_style_sheets_and_again_when_they_change(link):
    write("site/en/a.html", f"<link rel=Stylesheet href='{link}'><p>Open<p class=x>Offer")
    write("site/css/a.css", "@import url(more.css);")
    write("site/css/more.css", ".x { display: none }")
    assert "Not read" not in run("site/en")
    assert texts() == ["Open"]
    write("site/css/more.css", "")
    run("site/en")
    assert texts() == ["Open\n\nOffer"]
