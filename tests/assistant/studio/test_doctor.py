import pytest
from django.core.management import CommandError, call_command

from assistant.models import Usage
from tests.standin import call, fail, model, quota, say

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
    assert Usage.objects.filter(feature="test", account=f"user:{editor.user.pk}").count() == 2


def test_each_failure_says_what_to_fix(service, editor):
    service.unscripted["chat"] = lambda body: say("Hello.")
    service.script_tts(fail(404))
    service.script_embed(quota(per="Day"))
    found = findings(editor)
    assert found["Chat"].outcome == "ok"
    assert found["Tool round trip"].advice == "The model called no tool. Check GEMINI_MODEL."
    assert "GEMINI_TTS_MODEL" in found["Speech"].advice
    assert "daily quota" in found["Embedding"].advice


def test_it_takes_a_permission_and_a_post(service, admin_with, editor):
    assert admin_with("Support").post(TEST).status_code == 403
    assert editor.get(TEST).status_code == 405
    assert not service.requests


def test_doctor_reports_the_same(service, capsys):
    call_command("doctor")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["ok"] * 4


def test_doctor_fails_and_names_a_missing_key(service, settings, capsys):
    settings.GEMINI_API_KEY, settings.PARLOIR_EMBEDDER = "", "none"
    with pytest.raises(CommandError, match="3 of 4"):
        call_command("doctor")
    assert capsys.readouterr().out.count("Set GEMINI_API_KEY") == 3
