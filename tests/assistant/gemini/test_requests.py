"""What is sent, and where: bodies that the strict stand-in takes, on both backends."""

import asyncio
import json

import httpx
import pytest
from google.auth.exceptions import RefreshError, TransportError
from google.oauth2.credentials import Credentials as GoogleCredentials

from assistant.gemini import (
    Call,
    Gemini,
    Misconfigured,
    Service,
    Unavailable,
    user_content,
)
from assistant.gemini.contents import media_part

from .conftest import MODEL, Credentials, asking, results_content, streamed

TOOL = {
    "name": "find",
    "description": "Find a colleague.",
    "parametersJsonSchema": {"type": "object", "properties": {"n": {"type": ["string", "null"]}}},
}
AUDIO = ["webm;codecs=opus", "OGG; codecs=opus", "wav", "x-wav", "mpeg", "mp3", "mp4", "m4a", "aac"]


@pytest.mark.parametrize("backend", ["gemini", "vertex"])
@pytest.mark.parametrize("model", [MODEL, "gemini-2.5-pro", f"models/{MODEL}", "gemini-4-neon"])
async def test_each_model_family_takes_the_request(request, standin, backend, model):
    clips = [media_part(f"audio/{kind}", "AAAA") for kind in AUDIO]
    body = asking(user_content("Listen.", *clips), model=model, tools=[TOOL])
    await streamed(request.getfixturevalue(backend), body, model=model)
    [sent] = standin.requests
    assert sent["tools"] == [{"functionDeclarations": [TOOL]}]
    assert sent["generationConfig"]["maxOutputTokens"] == 8192


def test_a_result_with_a_ref_key_goes_as_text():
    result = {"output": [{"schema": {"$ref": "#/a"}}]}
    [part] = results_content([Call("a", {}, None)], [result])["parts"]
    assert json.loads(part["functionResponse"]["response"]["output"]) == result


def test_no_call_can_be_left_unanswered():
    with pytest.raises(ValueError, match="shorter"):
        results_content([Call("a", {}, None), Call("b", {}, None)], [{}])


@pytest.mark.parametrize(
    ("location", "host"),
    [
        (None, "generativelanguage.googleapis.com"),
        ("global", "aiplatform.googleapis.com"),
        ("eu", "aiplatform.eu.rep.googleapis.com"),
        ("europe-west1", "europe-west1-aiplatform.googleapis.com"),
    ],
)
def test_each_location_has_its_host(location, host):
    service = Service(vertex_project="acme", vertex_location=location) if location else Service()
    path = f"v1beta1/projects/acme/locations/{location}/publishers/google" if location else "v1beta"
    assert service.url("m", "predict") == f"https://{host}/{path}/models/m:predict"
    assert service.configured == bool(location)


@pytest.mark.parametrize(
    ("fields", "setting"),
    [
        ({"base_url": "127.0.0.1:8100"}, "GEMINI_BASE_URL"),
        ({"base_url": "http://127.0.0.1:port"}, "GEMINI_BASE_URL"),
        ({"vertex_project": "acme", "vertex_location": "Paris, France"}, "GEMINI_VERTEX_LOCATION"),
    ],
)
def test_a_malformed_address_names_its_setting(fields, setting):
    with pytest.raises(Misconfigured, match=setting):
        Service(**fields).url("m", "predict")


async def test_a_key_and_an_address_may_be_pasted_carelessly(connect, standin):
    gemini = connect({"api_key": f" {standin.key}\n", "base_url": f"{standin.url}/v1beta/"})
    assert (await streamed(gemini))[-1].finish == "stop"


async def test_vertex_gets_the_token_of_googles_credentials(connect, standin):
    gemini = connect({"vertex_project": "acme", "credentials": GoogleCredentials(standin.key)})
    await streamed(gemini)
    assert standin.paths[0].startswith("/v1beta1/projects/acme/locations/global/")


async def test_a_crowd_of_calls_shares_one_token_refresh(vertex):
    credentials = vertex.service.credentials
    for expected in (1, 2):
        await asyncio.gather(*(streamed(vertex) for _ in range(10)))
        assert credentials.refreshes == expected
        credentials.valid = False


@pytest.mark.parametrize(
    ("credentials", "kind", "message"),
    [
        (Credentials("revoked"), Misconfigured, "GEMINI_VERTEX_PROJECT"),
        (Credentials("", RefreshError("invalid_grant")), Misconfigured, "GOOGLE_APPLICATION_CRED"),
        (Credentials("", TransportError("down")), Unavailable, "token service"),
    ],
)
async def test_vertex_credentials_that_fail_are_explained(connect, credentials, kind, message):
    with pytest.raises(kind, match=message):
        await streamed(connect({"vertex_project": "acme", "credentials": credentials}))


async def test_a_transport_can_be_injected(standin):
    answer = {"candidates": [{"content": {"parts": [{"text": "Mock"}]}, "finishReason": "STOP"}]}
    transport = httpx.MockTransport(lambda request: httpx.Response(200, json=answer))
    gemini = Gemini(Service(api_key="k", base_url=standin.url), transport=transport)
    assert (await streamed(gemini))[-1].text == "Mock"
