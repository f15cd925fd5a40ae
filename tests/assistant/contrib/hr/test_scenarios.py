"""The HR app's six reference scenarios, through a real server's HTTP API."""

import json

import httpx
import pytest

from assistant.contrib.hr.models import LeaveRequest
from tests.clients import CHAT, bearer
from tests.company import booking, days_left, hire, results_in
from tests.standin import call, say


@pytest.fixture
def chat(server):
    hire()
    with httpx.Client(base_url=server.url, timeout=30) as client:

        def chat(username, **body):
            return client.post(CHAT, json=body, headers=bearer(username)).raise_for_status().json()

        yield chat


def decide(chat, answer, approve):
    approval = {"id": answer["approval"]["id"], "approve": approve}
    return chat("e001", conversation=answer["conversation"], approval=approval)


def book_three_days(chat, standin):
    standin.script(call("creer_demande_conges", **booking()), say("Booked."))
    return chat("e001", message="I would like three days of RTT.")


def hr_steps(answer):
    return [step for step in answer["steps"] if step["tool"] != "search_knowledge"]


def test_1_the_model_knows_who_me_is(chat, standin):
    standin.script(call("consulter_solde", employe_id="E001"), say("18 and 4."))
    chat("e001", message="What is my balance?")
    assert "Camille Martin, employe_id E001" in json.dumps(standin.requests[0]["systemInstruction"])
    assert results_in(standin.requests[1]) == [{"employe_id": "E001", "conges_payes": 18, "rtt": 4}]


def test_2_a_manager_compares_two_reports_in_three_model_calls(chat, standin):
    answer = chat("e004", message="Compare the RTT of Camille Martin and Karim Benali.")
    assert answer["reply"] == "Camille Martin has 4 RTT days and Karim Benali has 9 RTT days."
    tools = [step["tool"] for step in hr_steps(answer)]
    assert tools == ["chercher_employe"] * 2 + ["consulter_solde"] * 2
    assert [len(results_in(request)) for request in standin.requests] == [0, 2, 2]


def test_3_a_booking_waits_for_a_yes(chat, standin):
    card = book_three_days(chat, standin)
    assert card["approval"]["summary"].startswith("Book 3 days of RTT for Camille Martin")
    assert not LeaveRequest.objects.exists()
    assert decide(chat, card, True)["reply"] == "Booked."
    assert (LeaveRequest.objects.get().days, days_left("E001")) == (3, (18, 1))


def test_4_a_declined_cancellation_changes_nothing(chat, standin):
    booked = decide(chat, book_three_days(chat, standin), True)
    standin.script(
        call("lister_demandes", employe_id="E001"),
        lambda body: call(
            "annuler_demande", demande_id=results_in(body)[0]["demandes"][0]["demande_id"]
        ),
        say("It stays."),
    )
    card = chat("e001", message="Cancel that request.", conversation=booked["conversation"])
    assert card["approval"]["summary"].startswith("Cancel 3 days of RTT")
    decide(chat, card, False)
    assert "declined" in results_in(standin.requests[-1])[0]["error"]
    assert (LeaveRequest.objects.get().status, days_left("E001")) == ("en_attente", (18, 1))


def test_5_another_team_s_balance_never_reaches_the_model(chat, standin):
    standin.script(call("consulter_solde", employe_id="E003"), say("I may not see that."))
    [step] = hr_steps(chat("e004", message="What is Lucie Moreau's balance?"))
    assert (step["ok"], step["result"]) == (False, None)
    [result] = results_in(standin.requests[1])
    assert list(result) == ["error"] and not any(map(str.isdigit, result["error"]))


def test_6_a_general_question_runs_no_hr_tool(chat, standin):
    standin.script(say("A day off that makes up for working over 35 hours."))
    assert hr_steps(chat("e001", message="What is an RTT?")) == []
    assert "toolConfig" not in standin.requests[0]  # nothing forces the model to call one
