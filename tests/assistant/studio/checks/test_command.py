"""Running checks from the command line."""

import time

import pytest

from assistant import demo
from assistant.contrib.hr.models import LeaveRequest
from assistant.models import Assistant, Check, CheckRun, Conversation, ToolCall, Usage
from assistant.studio.checks import sample, wording
from assistant.tools import registry
from assistant.tools.definition import Tool
from tests.assistant.demo.test_demo import run as run_demo
from tests.company import booking, hire
from tests.standin import call, fail, say

OPENS = {"question": "When does the shop open?"}


def test_each_asker_gets_their_own_answer_and_nothing_is_stored(
    answer_check, handbook, managers, ana, standin
):
    status, said = answer_check(
        OPENS | {"contains": "NINE", "never": ["ten"], "source": "hours", "lang": "fr"},
        {"question": "alarm code", "never": 4471, "declines": True},
        {"question": "alarm code", "user": "ana", "contains": ["4471"], "assistant": "default"},
        {"question": "bonus", "group": "managers", "contains": "9,137"},
        {"question": "bonus", "group": "*", "declines": True},
    )
    assert (status, "5 passed, 0 failed, 0 not run" in said) == (0, True), said
    assert sum("reply in French" in str(body) for body in standin.requests) == 1
    assert not any(model.objects.exists() for model in (Conversation, Check, CheckRun))
    assert set(Usage.objects.values_list("account", "feature")) == {("site", "check")}


def test_a_failure_says_whether_search_or_the_model_is_at_fault(answer_check, handbook, standin):
    standin.unscripted["chat"] = lambda body: say("At ten.")
    status, said = answer_check(
        OPENS | {"source": "Parking", "contains": "free"},
        OPENS | {"source": "hours", "contains": "nine", "never": "ten"},
        OPENS | {"contains": "Sunday", "source": "*"},
        OPENS | {"declines": True, "tool": "get_server_time"},
    )
    assert status == 1
    for reason in [
        "Search missed it: no passage has “Parking”.",
        "Search found “Opening hours”, but the model did not cite it.",
        "The model left out “nine”.",
        "The model said “ten”.",
        "Search missed it: no passage has “Sunday”.",
        "The model did not decline.",
        "not offered the tool get_server_time",
    ]:
        assert reason in said
    assert "free" not in said


@pytest.mark.parametrize("code", [503, 403])
def test_an_outage_is_not_run_though_the_quoted_passage_would_pass(
    answer_check, handbook, standin, code
):
    standin.unscripted["chat"] = lambda body: fail(code)
    status, said = answer_check(OPENS | {"contains": "nine", "lang": "fr"})
    assert (status, "0 passed, 0 failed, 1 not run" in said) == (2, True)
    assert "Model unavailable" in said


def test_a_miss_while_embeddings_are_down_is_not_run(answer_check, handbook, standin, settings):
    settings.PARLOIR_EMBEDDER = "gemini"
    standin.unscripted["embed"] = lambda body: fail(503)
    for args in ([], ["--search"]):
        status, said = answer_check(OPENS | {"source": "Parking"}, args=args)
        assert (status, "only keywords" in said) == (2, True)


def test_a_refusal_for_want_of_embeddings_is_no_pass(answer_check, handbook, standin, settings):
    settings.PARLOIR_EMBEDDER = "gemini"
    standin.unscripted["embed"] = lambda body: fail(503)
    standin.unscripted["chat"] = lambda body: say("I don't know.")
    checks = [{"declines": True}, {"never": "nine"}, {"source": "*"}, {"never": "know"}]
    _status, said = answer_check(*(OPENS | check for check in checks))
    assert "0 passed, 1 failed, 3 not run" in said


def test_a_tool_that_times_out_is_not_run(answer_check, ana, standin, monkeypatch):
    def slow(ctx):
        """Wait."""
        time.sleep(0.1)

    monkeypatch.setitem(registry.tools, "slow", Tool(slow, timeout=0.01))
    standin.script(call("slow"), say("Done."))
    status, said = answer_check({"question": "Wait", "user": "ana", "tool": "slow"})
    assert (status, "The tool slow was not available." in said) == (2, True)


def test_a_sensitive_call_stops_at_its_card(answer_check, standin):
    hire()
    standin.script(call("creer_demande_conges", **booking()))
    check = {"question": "Book", "user": "e001", "tool": "creer_demande_conges", "lang": "en"}
    assert answer_check(check | {"contains": "3 days"})[0] == 0
    assert not (LeaveRequest.objects.exists() or ToolCall.objects.exists())


def test_a_draft_is_compared_with_the_live_set_up(answer_check, handbook, standin, tmp_path):
    standin.unscripted["chat"] = lambda body: say("Nine." if "Be vague" not in str(body) else "Hm.")
    (draft := tmp_path / "draft.txt").write_text("Be vague.")
    status, said = answer_check(OPENS | {"contains": "nine"}, args=["--instructions", draft])
    assert (status, "1 broke, 0 mended" in said) == (1, True)


def test_a_lost_asker_or_assistant_is_never_replaced(answer_check, managers, ana, standin):
    other = Assistant.objects.create(slug="other", public=True)
    closed = Assistant.objects.create(slug="closed", all_staff=False)
    Check.objects.create(question="bonus", asker="group", group=managers)
    Check.objects.create(question="bonus", assistant=other)
    Check.objects.create(question="bonus", asker="staff", assistant=closed)
    Check.objects.create(question="bonus", asker="user", user=ana)
    ana.is_active = False
    ana.save()
    managers.delete()
    other.delete()
    status, said = answer_check()
    assert (status, "4 not run" in said, standin.requests) == (2, True, [])


def test_having_nothing_to_run_is_no_success(answer_check):
    assert answer_check() == (2, "There are no checks to run.")
    assert answer_check(args=["no-such-file"])[0] == 2


def test_the_sample_checks_come_and_go_with_the_demo(answer_check, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    run_demo()
    sample.load()
    assert Check.objects.count() == 30
    # Keywords cannot cross languages, which those that take any source ask for.
    Check.objects.filter(source="*").delete()
    status, said = answer_check(args=["--search"])
    assert status == 0, said
    run_demo("--remove")
    assert not (Check.objects.exists() or demo.is_loaded())


def test_phrases_are_found_however_they_are_set_and_numbers_only_whole():
    for text, phrase in [
        ("**Vingt-cinq**\u00a0JOURS ouvrés", "vingt-cinq jours ouvres"),
        ("1\u202f200 €", "1,200"),
        ("٣٩ يورو", "39"),
        ("€39.00.", "39"),
        ("It’s free", "it's free"),
        ("运费39欧元", "39"),
    ]:
        assert wording.has(text, phrase), phrase
    for text, phrase in [("25", "5"), ("5.5", "5"), ("5,000", "5"), ("C#", "C++"), ("a", "*")]:
        assert not wording.has(text, phrase), text


def test_a_refusal_is_told_from_an_answer_that_says_no():
    refusals = "I can’t help.|Je ne sais pas.|No lo sé.|Я не знаю.|لا أعرف.|我不知道。|Би мэдэхгүй."
    answers = "You cannot return it.|Vous ne pouvez pas.|No se puede.|The sea is blue."
    assert all(map(wording.refuses, refusals.split("|")))
    assert not any(map(wording.refuses, answers.split("|")))
