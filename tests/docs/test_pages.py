"""The manual's links lead somewhere, and its settings are the product's."""

import re
from urllib.parse import urlsplit

import pytest

from config import environment, values
from tests.docs.pages import PAGES, anchors, select
from tests.rereading import settings_afresh
from tests.servers import ROOT


def links(page):
    nodes = select(page, "[href], [src]")
    found = [urlsplit(node.attributes.get("href") or node.attributes["src"]) for node in nodes]
    return [
        ((page.parent / link.path).resolve() if link.path else page, link.fragment)
        for link in found
        if not link.scheme
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {target for target, _ in links(readme)}


@pytest.fixture
def variables(monkeypatch):
    """The names that a start reads from the environment."""
    names, text = {"PARLOIR_HOME"}, environment.text  # that one is read on import

    def noting(name, default=""):
        names.add(name)
        return text(name, default)

    for module in (environment, values):
        monkeypatch.setattr(module, "text", noting)
    settings_afresh()
    return names


def test_settings_page_lists_exactly_the_variables_that_are_read(variables):
    listed = [cell.text() for cell in select(ROOT / "docs/settings.md", "td:first-child")]
    assert sorted(listed) == sorted(variables)


def test_no_page_names_a_setting_that_does_not_exist(variables):
    for page in PAGES:
        assert (
            set(re.findall(r"\b(?:PARLOIR|GEMINI|OPENAI)_[A-Z_]+", page.read_text())) <= variables
        )
