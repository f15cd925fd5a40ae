"""Runs of checks: their reports, and who may start or see them."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from assistant.models import Check, CheckResult, CheckRun, Conversation, Usage
from assistant.studio.checks import runs
from knowledge.embedding import indexing
from knowledge.models import Document
from prompts.models import Prompt
from tests.assistant.studio.checks.conftest import CHECKS, words
from tests.standin import fail, say


@pytest.fixture
def opens(handbook):
    return Check.objects.create(question="When does the shop open?", contains="nine")


def outcomes():
    return list(CheckResult.objects.values_list("outcome", flat=True))


def test_a_draft_shows_what_broke_and_what_was_mended(run, editor, opens, standin):
    Check.objects.create(question="<b>When</b> does it open?", contains="ten")
    standin.unscripted["chat"] = lambda body: say("Ten." if "Say ten" in str(body) else "Nine.")
    page = run(editor, prompt=Prompt.objects.get(layer="scope").pk, text="Say ten.")
    assert [row.change for row, *_ in page.context["rows"]] == ["broke", "mended"]
    assert "The model left out “nine”." in page.text and "<b>When" not in page.text
    assert all(side.cost for _label, side in page.context["totals"])
    assert not (Conversation.objects.exists() or Prompt.objects.get(layer="scope").text)
    usage = Usage.objects.get()
    assert (usage.account, usage.feature) == (f"user:{editor.user.pk}", "check")


def test_a_live_run_is_compared_with_the_last_verdict(run, editor, opens, standin):
    run(editor)
    standin.script(fail(403))
    outage = words(run(editor))
    assert "Not run 1" in outage and "Broke" not in outage
    standin.script(say("Never."))
    assert "Broke: 1" in words(run(editor))


def test_a_last_verdict_outlives_later_runs_and_whoever_ran_it(
    run, start, work, editor, reader, opens, standin, monkeypatch
):
    monkeypatch.setattr(runs, "KEPT_RUNS", 1)
    other = Check.objects.create(question="When do parcels arrive?")
    for check in (opens, other, other, other):
        run(reader, checks=check.pk)
    assert CheckRun.objects.count() == 3
    start(reader, checks=opens.pk)
    reader.user.delete()
    work()
    assert outcomes() == ["passed"] * 3 + ["not_run"]
    assert "· Deleted" in words(editor.get(CHECKS))
    standin.script(say("Never."))
    assert "Broke: 1" in words(run(editor, checks=opens.pk))


def test_another_model_takes_a_right_and_shows_its_own_cost_first(
    start, run, editor, admin_with, opens
):
    assert "Likely cost $0.0" in words(editor.get(f"{CHECKS}run/"))
    assert start(editor, model="gemini-x").status_code == 403
    chooser = admin_with("Editors", "change_assistant")
    assert "again to start" not in words(chooser.get(f"{CHECKS}run/"))
    estimated = words(start(chooser, model="gemini-x", estimated=""))
    assert "Likely cost Unknown" in estimated and "Press the button again to start" in estimated
    assert not CheckRun.objects.exists()
    run(chooser, model="gemini-3.5-flash-lite")
    assert Usage.objects.filter(model="gemini-3.5-flash-lite").exists()


def test_a_double_click_or_a_second_tab_starts_one_run(start, work, editor, opens, standin):
    key = uuid4()
    assert start(editor, key=key).url == (url := start(editor, key=key).url)
    assert "has not ended" in start(editor).text
    assert "0 / 1" in editor.get(f"{url}?part").text
    work()
    start(editor, key=key)
    work()
    assert len(standin.requests) == 1


def test_a_run_goes_on_where_a_dead_worker_left_it_but_not_for_ever(
    start, work, editor, opens, standin
):
    Check.objects.create(question="When do parcels arrive?")
    start(editor)
    CheckResult.objects.filter(subject=opens).update(outcome="failed")
    work()
    assert (outcomes(), len(standin.requests)) == (["failed", "passed"], 1)
    start(editor)
    CheckRun.objects.update(attempts=runs.ATTEMPTS)
    work()
    assert outcomes()[2:] == ["not_run"] * 2 and not CheckRun.objects.filter(ended_at=None)


def test_a_stop_a_cap_or_a_lost_right_leaves_checks_not_run(
    start, work, editor, reader, opens, standin, settings
):
    url = start(editor).url
    assert reader.post(f"{url}stop/").status_code == 403
    editor.post(f"{url}stop/")
    start(reader)
    reader.user.groups.clear()
    Usage.objects.create(day=timezone.localdate(), account=f"user:{editor.user.pk}", prompt=10**9)
    start(editor)
    work()
    reasons = [each.reasons[0][0] for each in CheckResult.objects.filter(outcome="not_run")]
    assert (reasons, standin.requests) == (["stopped", "closed", "capped"], [])


def test_nobody_sees_or_runs_a_check_beyond_their_rights_even_once_its_asker_changes(
    run, editor, admin_with, managers, opens, standin, ana
):
    manager = admin_with("Editors", "Managers")
    bonus = Check.objects.create(question="bonus", asker="group", group=managers, contains="9137")
    theirs = Check.objects.create(question="mine", asker="user", user=ana)
    report = run(manager)
    assert "9137" in report.text and not theirs.results.exists()

    def seen():
        paths = [report.request["PATH_INFO"], CHECKS, f"{CHECKS}export.csv"]
        paths += [f"{CHECKS}{check.pk}/change/" for check in (bonus, theirs)]
        text = "".join(editor.get(path).text for path in paths)
        return [word for word in ("shop open", "bonus", "9137", ">mine") if word in text]

    assert seen() == ["shop open"]
    assert "no checks to run" in editor.post(f"{CHECKS}run/", {"checks": bonus.pk}).text
    for asker in ({"asker": "group", "group": managers.pk}, {"asker": "user", "user": ana.pk}):
        assert "valid choice" in editor.post(f"{CHECKS}add/", {"question": "q", **asker}).text

    edit = {"question": "bonus", "asker": "visitor", "contains": "9137"}
    assert manager.post(f"{CHECKS}{bonus.pk}/change/", edit).status_code == 302
    assert seen() == ["shop open"]
    Check.objects.update(origins=[])
    assert "is 9137" not in editor.get(report.request["PATH_INFO"]).text


def test_results_go_with_their_user_and_with_staff_s_retention(run, work, editor, ana, settings):
    User.objects.filter(pk=editor.user.pk).update(is_superuser=True)
    Check.objects.create(question="mine", asker="user", user=ana)
    Check.objects.create(question="hours")
    run(editor)
    ana.delete()
    assert Check.objects.count() == CheckResult.objects.count() == 1
    settings.PARLOIR_RETENTION_DAYS_STAFF = 1
    CheckRun.objects.update(ended_at=timezone.now() - timedelta(days=2))
    work()
    assert not CheckResult.objects.exists()


def test_the_dashboard_warns_of_a_source_that_is_no_longer_found(
    work, editor, handbook, standin, settings
):
    settings.PARLOIR_EMBEDDER = "gemini"
    indexing.embed_pending()
    Check.objects.create(question="When does the shop open?", source="hours")
    Check.objects.create(question="Where can I park?", source="Parking")

    def warned():
        work()
        return [tile.figure for tile in editor.get("/admin/").context["tiles"] if tile.alarming]

    assert not warned()
    standin.unscripted["embed"] = lambda body: fail(503)  # the questions keep their vectors
    Document.objects.filter(title="Opening hours").update(enabled=False)
    assert warned() == warned() == ["1"]
    assert "shop open" in editor.get(f"{CHECKS}?search=lost").text
    Document.objects.update(enabled=True)
    assert not warned() and not standin.requests
