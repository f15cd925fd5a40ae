"""Trying each model service, and saying what to fix."""

import pytest
from django.core.management import CommandError, call_command

from assistant.models import Usage
from tests.standin import call, fail, model, quota, say
from tests.standin.openai import deltas, error

TEST = "/admin/test-connection/"


@pytest.fixture
def service(standin, settings):
    """A model that calls the tool when it is made to."""
    settings.PARLOIR_EMBEDDER = "gemini"
    standin.unscripted["chat"] = lambda body: (
        call("get_server_time") if "toolConfig" in body else model.chat(body)
    )
    return standin


def findings(client):
    return {each.name: each for each in client.post(TEST).context["findings"]}


def test_all_four_are_tried_and_their_tokens_counted(service, editor):
    assert [each.outcome for each in findings(editor).values()] == ["ok"] * 4
    assert "functionResponse" in str(service.requests[-1])
    assert len(service.tts_requests) == len(service.embed_requests) == 1
    assert Usage.objects.filter(feature="test", account=f"user:{editor.user.pk}").count() == 3


def test_each_failure_says_what_to_fix(service, editor):
    service.unscripted["chat"] = lambda body: say("Hello.")
    service.script_tts(fail(404))
    service.script_embed(quota(per="Day"))
    found = findings(editor)
    assert found["Chat"].outcome == "ok"
    assert found["Tool round trip"].advice == "The model called no tool. Check GEMINI_MODEL."
    assert "GEMINI_TTS_MODEL" in found["Speech"].advice
    assert "daily quota" in found["Embedding"].advice


def test_a_spending_cap_is_not_put_down_to_bad_luck(service, editor):
    service.script_tts(fail(429, "Your project has exceeded its monthly spending cap."))
    advice = findings(editor)["Speech"].advice
    assert "spending cap" in advice and "Try again" not in advice


def test_it_takes_a_permission_and_a_post(service, admin_with, editor):
    assert admin_with("Support").post(TEST).status_code == 403
    assert editor.get(TEST).status_code == 405
    assert not service.requests


def test_doctor_reports_the_same(db, service, capsys):
    call_command("doctor")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["ok"] * 4


def test_doctor_fails_and_names_a_missing_key(db, service, settings, capsys):
    settings.GEMINI_API_KEY, settings.PARLOIR_EMBEDDER = "", "none"
    with pytest.raises(CommandError, match="3 of 4"):
        call_command("doctor")
    assert capsys.readouterr().out.count("Set GEMINI_API_KEY") == 3


def test_a_passed_test_clears_the_dashboards_failure(service, editor):
    service.script(fail(403), fail(403))
    findings(editor)
    assert editor.get("/admin/").context["faults"]
    findings(editor)
    assert not editor.get("/admin/").context["faults"]


def test_every_ability_of_an_openai_server_is_tried(db, openai_mode, settings, capsys):
    settings.PARLOIR_EMBEDDER = "openai"
    call_command("doctor")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["ok"] * 6
    assert openai_mode.stt_requests and all(path.count(":") == 0 for path in openai_mode.paths)


def test_a_model_without_tools_or_voice_passes_and_is_told_so(db, openai_mode, settings, capsys):
    settings.PARLOIR_EMBEDDER, settings.OPENAI_STT_MODEL, settings.OPENAI_TTS_MODEL = "none", "", ""
    refusal = error(400, "does not support tools")
    openai_mode.script(*[lambda body: refusal if "tools" in body else say("Hello.")] * 5)
    call_command("doctor")
    said = capsys.readouterr().out
    assert "warning Tool round trip: Tools are off: the server refuses them" in said
    assert "OPENAI_TTS_MODEL is not set" in said and "GEMINI" not in said


def counting(tokens):
    return deltas("No idea.", b'data: {"usage": {"prompt_tokens": %d}}' % tokens)


@pytest.mark.parametrize(
    ("response", "outcome", "advice"),
    [
        (counting(4096), "failed", "cuts long prompts: it read 4096"),
        (counting(7000), "ok", ""),
        (error(400, "Over the context length"), "failed", "longer than the context"),
        (deltas("No idea."), "warning", "Could not tell"),
        (lambda body: deltas(body["messages"][0]["content"][:20]), "ok", ""),
    ],
)
def test_a_server_that_cuts_long_prompts_is_found_out(
    openai_mode, editor, settings, response, outcome, advice
):
    settings.PARLOIR_EMBEDDER = "none"
    openai_mode.script(say("Hello."), say("Hello."), response)
    found = findings(editor)["Long prompt"]
    assert found.outcome == outcome and advice in found.advice
