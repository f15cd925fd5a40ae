"""What a later run replaces and removes, and when it believes nothing."""

import pytest

from knowledge.models import Document, Fragment, Source
from knowledge.sources.site.crawling import crawl
from knowledge.sources.site.options import Options
from tests.knowledge.sources.site.conftest import moved, page, stored

TEXTS = ["Deep", "Home", "Leave", "Parcels", "Prices"]


@pytest.fixture
def site(site):
    site.pages = {
        "/": page("Home", "a", "b", "c"),
        "/a": page("Parcels", "deep"),
        "/b": page("Prices"),
        "/c": page("Leave"),
        "/deep": page("Deep"),
    }
    site.crawl()
    return site


def changes(outcomes):
    return {path: status for path, status in outcomes.items() if status != "unchanged"}


def test_a_later_run_asks_conditionally_and_rewrites_only_what_changed(site):
    before = {*Fragment.objects.exclude(content="Prices").values_list("pk", flat=True)}
    site.pages["/b"] = page("New prices")
    site.pages["/c"] += "<script>token = 2</script><input type=hidden value=2><!-- 3 ms -->"
    assert changes(site.crawl()) == {"/b": "replaced"}
    assert [site.statuses[path] for path in ("/", "/a", "/deep")] == [304] * 3
    assert before < {*Fragment.objects.values_list("pk", flat=True)}
    assert not changes(site.crawl())
    assert site.statuses["/b"] == site.statuses["/c"] == 304


def test_an_unchanged_page_takes_a_new_audience_and_returns_once_deleted(site):
    Document.objects.filter(title="Deep").delete()
    assert changes(site.crawl(audience="public")) == {"/deep": "added"}
    assert not Document.objects.filter(audience="staff")


@pytest.mark.parametrize(
    "answer",
    [
        (410, {}, ""),
        moved("/b", 301),
        page("Sorry", title="404 Not Found"),
        page("Parcels", head="<meta name=robots content=noindex>"),
    ],
)
def test_a_page_goes_when_the_site_says_so_or_no_link_is_left(site, answer):
    site.pages["/a"] = answer
    assert changes(site.crawl()) == {"/a": "removed", "/deep": "removed"}


def test_deleted_pages_go_where_the_home_page_is_shown_for_them(site):
    site.otherwise = site.pages["/"]
    del site.pages["/b"], site.pages["/c"]
    assert changes(site.crawl()) == {"/b": "removed", "/c": "removed"}


@pytest.mark.parametrize(
    "answer",
    [
        (503, {}, ""),
        (404, {}, ""),
        (401, {}, ""),
        moved("/login"),
        moved("/notice"),
        page("Who are you? <input type=password>"),
        page("Continue with Acme ID", head="<meta name=robots content=noindex>"),
        page("We are painting the shop."),
        lambda request: page(f"Ask your manager for {request.path}.", title="Acme ID"),
        "<div id=root></div><script></script>",
        (200, {"Content-Type": "application/json"}, '{"error": "Who are you?"}'),
    ],
)
def test_an_outage_or_one_page_in_place_of_all_changes_nothing(site, answer):
    pages, site.pages = site.pages, {"/robots.txt": "", "/notice": page("Back soon")}
    site.otherwise = answer
    assert site.crawl() == {"/": "refused"}
    assert site.details["/"].endswith("Nothing was replaced or removed.")
    assert stored() == TEXTS
    site.reset().pages = pages
    assert not changes(site.crawl())


@pytest.mark.parametrize("rest", [(404, {}, ""), (500, {}, ""), page("Members only"), None])
def test_a_home_page_with_nothing_behind_it_changes_nothing(site, rest):
    site.pages["/"] = page("Welcome to nginx!")
    if rest:
        site.pages, site.otherwise = {"/robots.txt": "", "/": site.pages["/"]}, rest
    assert site.crawl()["/"] == "refused"
    assert stored() == TEXTS


def test_force_believes_a_site_that_is_down_to_one_page(site):
    site.pages = {"/": page("We have closed")}
    site.crawl(force=True)
    assert stored() == ["We have closed"]


@pytest.mark.parametrize("answer", [(403, {}, ""), moved("/login"), page("Members only")])
def test_a_closed_section_stays_while_the_rest_is_updated(site, answer):
    site.pages |= {"/a": answer, "/c": answer, "/b": page("New prices")}
    outcomes = site.crawl()
    assert outcomes["/a"] == outcomes["/c"] == "refused"
    assert stored() == ["Deep", "Home", "Leave", "New prices", "Parcels"]


def test_a_page_that_fails_keeps_its_links_and_puts_removals_off_once(site):
    site.pages |= {"/": page("Home", "a", "b"), "/a": (500, {}, "")}
    site.crawl()
    assert stored() == TEXTS
    assert changes(site.crawl()) == {"/a": "refused", "/c": "removed"}


def test_a_page_that_comes_blank_keeps_what_it_linked_to(site):
    site.pages["/a"] = ""
    for _ in range(2):
        assert changes(site.crawl()) == {"/a": "refused"}


def test_a_site_that_dies_halfway_changes_nothing_the_second_time_either(site):
    home, broken = site.pages["/"], (500, {}, "")
    site.pages |= {"/b": page("New prices"), "/deep": broken}
    site.pages["/"] = lambda _: broken if "/deep" in site.asked else home
    for _ in range(2):
        assert changes(site.crawl()) == {"/": "refused"}


def test_noindex_counts_on_a_page_that_is_otherwise_unchanged(site):
    site.pages["/b"] = 200, {"X-Robots-Tag": "noindex"}, site.pages["/b"]
    assert changes(site.crawl()) == {"/b": "removed"}


def test_a_run_that_reaches_a_limit_removes_nothing_that_it_missed(site):
    site.crawl(pages=2)
    site.crawl(depth=1)
    assert stored() == TEXTS
    assert site.crawl(pages=2, exclude=["c"])["/c"] == "removed"


@pytest.mark.parametrize("limit", [{"pages": 6}, {"size": 20_000}])
def test_stored_pages_stay_current_beside_a_calendar_with_no_end(site, limit):
    def calendar(request):
        return page(f"{request.path} {'x' * 1000}", f"{request.path}x")

    site.otherwise = calendar
    site.pages |= {"/": page("Home", "a", "day"), "/b": (404, {}, ""), "/c": page("Less leave")}
    outcomes = site.crawl(**limit)
    assert (outcomes["/b"], outcomes["/c"]) == ("removed", "replaced")


def test_a_run_that_is_given_up_replaces_nothing_and_the_next_catches_up(site):
    site.pages |= {"/b": page("New prices"), "/c": (404, {}, "")}
    run = crawl(Source.objects.get(kind="site"), Options(guarded=False, delay=0))
    next(run)
    run.close()
    assert stored() == TEXTS
    assert changes(site.crawl()) == {"/b": "replaced", "/c": "removed"}


def test_a_document_stays_with_its_address_when_a_copy_is_met_first(site):
    site.pages |= {"/": page("Home", "copy", "a", "b", "c"), "/copy": page("Prices")}
    assert changes(site.crawl()) == {"/": "replaced", "/copy": "skipped"}
    site.pages["/b"] = page("New prices")
    assert changes(site.crawl()) == {"/copy": "added", "/b": "replaced"}


@pytest.mark.parametrize("old", [moved("/new", 301), (404, {}, "")])
def test_a_page_that_moves_keeps_its_document_and_is_cited_where_it_is(site, old):
    site.pages["/b"] = text = page("<h2 id=top>Rates</h2>Ten euros")
    site.crawl()
    document = Document.objects.get(key__endswith="/b")
    site.pages |= {"/": page("Home", "a", "b", "c", "new"), "/b": old, "/new": text}
    site.crawl()
    document.refresh_from_db()
    assert document.key == document.url == f"{site.url}/new"
    assert document.fragments.get().url == f"{site.url}/new#top"
    assert changes(site.crawl()) == {"/b": "skipped"}


def test_restrictions_and_edits_survive_a_change_a_move_and_a_removal(site):
    secret = "The door code for the night shift is four seven one one."
    site.pages["/b"] = page(secret)
    site.crawl(audience="public")
    Document.objects.filter(key__endswith="/b").update(audience="staff")
    Document.objects.filter(title__in=["Leave", "Deep"]).update(edited=True)
    site.pages |= {"/b": moved("/new", 301), "/new": page(secret), "/c": page("Less leave")}
    del site.pages["/deep"]
    outcomes = site.crawl(audience="public")
    assert outcomes["/c"] == outcomes["/deep"] == "kept"
    assert Fragment.objects.get(content=secret).audience == "staff"
    assert {"Leave", "Deep"} < {*stored()}


def test_pages_follow_their_style_sheet_and_stay_as_they_are_while_it_fails(site):
    link = "<link rel=stylesheet href=/s.css>"
    site.pages |= {"/b": page("Prices<i class=x> fall</i>", head=link, title="B"), "/s.css": ""}
    site.pages["/c"] = page("Leave", head=link)
    site.crawl()
    assert "Prices fall" in stored() and site.asked.count("/s.css") == 1
    site.pages["/s.css"] = ".x { display: none }"
    site.crawl()
    assert stored() == TEXTS and not changes(site.crawl())
    site.pages |= {"/s.css": (500, {}, ""), "/b": site.pages["/b"].replace("fall", "rise")}
    assert changes(site.crawl()) == {"/b": "refused"}
    assert stored() == TEXTS and "style sheet" in site.details["/b"]
