"""Trying a draft beside the live version."""

from datetime import date

import pytest
from django.db import connections

from assistant.contrib.hr import sample
from assistant.contrib.hr.models import Employee, LeaveRequest
from assistant.models import ToolCall, Turn, Usage
from prompts.assembly import live_layers
from prompts.models import Prompt
from tests.company import booking
from tests.standin import calls, fail, say


@pytest.fixture
def trial(assistant, editor):
    def trial(question="alarm code", asker="staff", text="Only answer about alarms."):
        url = f"/admin/prompts/prompt/{Prompt.objects.get(layer='scope').pk}/try/"
        return editor.post(url, {"text": text, "question": question, "asker": asker, "lang": "fr"})

    return trial


def test_the_draft_answers_beside_the_live_version_and_only_tokens_are_stored(
    trial, standin, editor
):
    standin.unscripted["chat"] = lambda body: say("New" if "about alarms" in str(body) else "Old")
    assert [turn.reply for _, turn, _ in trial().context["results"]] == ["Old", "New"]
    assert all("reply in French" in str(body) for body in standin.requests)
    assert not live_layers().scope and not Turn.objects.exists()
    usage = Usage.objects.get()
    assert (usage.account, usage.feature) == (f"user:{editor.user.pk}", "trial") and usage.prompt


def test_no_connection_is_held_while_the_model_writes(trial, standin):
    view_connection, held = connections["default"], []
    standin.unscripted["chat"] = lambda body: held.append(view_connection.connection) or say("Hi")
    trial()
    assert held == [None, None]


def test_as_a_visitor_there_is_no_staff_knowledge_or_tool(trial, standin, handbook):
    assert "4471" not in trial(asker="visitor").text
    assert "get_server_time" not in str(standin.requests)
    assert "4471" in trial(asker="staff").text


def test_reads_run_with_the_admins_own_rights_and_sensitive_tools_do_not(trial, standin, editor):
    sample.load()
    Employee.objects.filter(pk="E001").update(user=editor.user)
    monday = date.fromisocalendar(date.today().year + 1, 10, 1).isoformat()
    booking = {"type_conge": "rtt", "date_debut": monday, "date_fin": monday, "employe_id": "E001"}
    standin.unscripted["chat"] = lambda body: calls(
        ("consulter_solde", {"employe_id": "E001"}),
        ("consulter_solde", {"employe_id": "E003"}),
        ("creer_demande_conges", booking),
    )
    page = trial()
    assert page.text.count("nothing was done") == 2
    assert [step["ok"] for step in page.context["results"][1][1].steps] == [True, True, False]
    assert not LeaveRequest.objects.exists()
    assert set(ToolCall.objects.values_list("tool", "user")) == {
        ("consulter_solde", editor.user.pk)
    }


def test_what_stops_a_trial_is_named(trial, standin, settings):
    assert "Question: This field is required." in trial(question="").text
    standin.script(fail(403), fail(403))
    assert "GEMINI_API_KEY" in trial().text
    trial()
    settings.PARLOIR_DAILY_TOKENS_USER = 1
    assert "usage limit" in trial().text


def test_the_page_shows_each_instruction_and_the_card_that_would_appear(trial, standin, editor):
    sample.load()
    Employee.objects.filter(pk="E001").update(user=editor.user)
    standin.script(*[calls(("creer_demande_conges", booking()))] * 2)
    page = trial().text
    assert page.count("Only answer about alarms.") == 1 and page.count("Poser 3 jours") == 2
