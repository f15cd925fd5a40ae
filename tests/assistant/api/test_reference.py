"""The OpenAPI schema holds for real requests, and its page draws."""

import re

import httpx
from hypothesis import HealthCheck, Phase, given, settings

from assistant.api.urls import urlpatterns
from config.asgi import DIRECT
from tests.clients import CHAT, PUBLIC_STREAM, bearer


def test_generated_requests_meet_no_server_error_and_the_schema_holds(server):
    import schemathesis  # here, so that only one worker waits for it
    from schemathesis.specs.openapi import checks as conformance

    checks = [
        schemathesis.checks.not_a_server_error,
        conformance.status_code_conformance,
        conformance.content_type_conformance,
        conformance.response_schema_conformance,
    ]
    schema = schemathesis.openapi.from_url(f"{server.url}/api/schema")
    operations = [result.ok() for result in schema.get_all_operations()]
    routes = {"/" + re.sub(r"<\w+:(\w+)>", r"{\1}", str(each.pattern)) for each in urlpatterns}
    routes |= {path for path in DIRECT if "/ai/" in path}
    assert routes - {each.path for each in operations} == {"/api/docs", "/api/schema"}
    upload = schema.raw_schema["components"]["schemas"]["Upload"]["properties"]["file"]
    assert upload["format"] == "binary"
    headers = bearer("ana")

    @settings(max_examples=4, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    def send(case):
        case.call_and_validate(headers=headers, checks=checks)

    for operation in operations:
        for mode in schemathesis.GenerationMode:
            given(operation.as_strategy(generation_mode=mode))(send)()


def test_a_request_that_django_cannot_take_apart_is_the_callers_fault(server):
    fields, odd = {f"a{n}": "" for n in range(1001)}, "a/b; c*=unknown''%ff"
    with httpx.Client(base_url=server.url, headers=bearer("ana")) as client:
        refused = [
            client.get("/api/v1/ai/conversations", params=fields),
            client.get("/public/ai/handoff/events", params=fields),
            client.post("/api/v1/ai/attachments", files=[("file", ("a.txt", b"a"))] * 101),
            client.post(PUBLIC_STREAM, headers={"Content-Type": odd}),
            client.post(CHAT, headers={"Content-Type": odd}),
            client.get("/login", headers={"Content-Type": odd}),
        ]
        assert client.get("/api/docs", headers={"Accept": odd}).status_code == 200
    assert all(each.status_code == 400 and "malformed" in each.json()["detail"] for each in refused)


def test_docs_page_draws_the_api_with_nothing_from_elsewhere(server, page):
    hosts, complaints = set(), []
    page.on("request", lambda request: hosts.add(httpx.URL(request.url).host))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.goto(f"{server.url}/api/docs")
    page.locator('[data-path="/api/v1/ai/chat"]').click()
    page.get_by_role("button", name="Try it out").wait_for()
    assert hosts - {""} == {"127.0.0.1"}
    assert complaints == []
