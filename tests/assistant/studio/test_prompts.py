"""Editing and restoring prompts in admin."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.studio.diffs import diff
from prompts.assembly import live_layers
from prompts.guardrails import GUARDRAILS
from prompts.models import Prompt


@pytest.fixture
def scope(db):
    return f"/admin/prompts/prompt/{Prompt.objects.get(layer='scope').pk}/"


def test_each_change_is_a_version_with_its_author_and_diff(editor, scope):
    for text in ("HR\r\nand pay", "HR\r\nand pay", "HR\r\nand <leave>"):
        editor.post(f"{scope}change/", {"text": text})
    assert (live_layers().scope, live_layers().version) == ("HR\nand <leave>", 2)
    page = editor.get(f"{scope}history/", follow=True)
    assert [record.history_user for record, _ in page.context["versions"]] == [editor.user] * 2
    assert "<del> pay</del><ins> &lt;leave&gt;</ins>" in page.text
    assert GUARDRAILS.split(".")[0] in page.text


def test_restoring_saves_a_new_version_and_old_ones_stay_readable(editor, scope):
    for text in ("First", "Second"):
        editor.post(f"{scope}change/", {"text": text})
    editor.post(f"{scope}restore/1/")
    assert (live_layers().scope, live_layers().version) == ("First", 3)
    editor.post(f"{scope}restore/0/")
    assert live_layers().scope == ""
    assert "Second" in editor.get("/admin/prompts/prompt/version/2/").text
    assert editor.post(f"{scope}restore/99/").status_code == 404


def test_a_text_that_is_too_long_is_refused_and_kept_in_the_form(editor, scope):
    page = editor.post(f"{scope}change/", {"text": "x" * 20_001})
    assert "at most 20000" in page.text and "x" * 20_001 in page.text
    assert live_layers().version == 0


def test_viewing_is_not_changing(admin_with, scope):
    viewer = admin_with("view_prompt")
    assert "<textarea" not in viewer.get(f"{scope}change/").text
    for page in ("change/", "restore/0/", "try/"):
        assert viewer.post(scope + page, {"text": "x"}).status_code == 403
    assert admin_with("Support").get("/admin/prompts/prompt/version/0/").status_code == 403


@given(*[st.text("ab 好\n").filter(lambda text: text.count("\n") < 2)] * 2)
def test_a_diff_spells_both_texts(old, new):
    pieces = diff(old, new)
    if old.splitlines() == new.splitlines():
        assert not pieces
        return
    for text, absent in [(old, "ins"), (new, "del")]:
        spelled = "".join(part for tag, part in pieces if tag != absent)
        assert spelled.splitlines() == text.splitlines()


def test_a_layer_deleted_by_sql_can_be_edited_again(editor):
    Prompt.objects.all().delete()
    assert editor.get("/admin/prompts/prompt/").context["cl"].result_count == 2


def test_a_text_written_by_sql_joins_the_history_before_it_is_replaced(editor):
    Prompt.objects.all().delete()
    [scope] = Prompt.objects.bulk_create([Prompt(layer="scope", text="By SQL")])
    for text in ("First", "Second"):
        editor.post(f"/admin/prompts/prompt/{scope.pk}/change/", {"text": text})
    assert [record.text for record in scope.history.all()] == ["Second", "First", "By SQL"]
