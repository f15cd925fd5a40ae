import httpx
from hypothesis import HealthCheck, Phase, given, settings

from tests.clients import bearer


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
    assert {"/api/v1/ai/chat", "/api/v1/ai/tts", "/public/ai/chat"} <= {o.path for o in operations}
    headers = bearer("ana")

    @settings(max_examples=4, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    def send(case):
        case.call_and_validate(headers=headers, checks=checks)

    for operation in operations:
        for mode in schemathesis.GenerationMode:
            given(operation.as_strategy(generation_mode=mode))(send)()


def test_docs_page_draws_the_api_with_nothing_from_elsewhere(server, page):
    hosts, complaints = set(), []
    page.on("request", lambda request: hosts.add(httpx.URL(request.url).host))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.goto(f"{server.url}/api/docs")
    page.locator('[data-path="/api/v1/ai/chat"]').click()
    page.get_by_role("button", name="Try it out").wait_for()
    assert hosts - {""} == {"127.0.0.1"}
    assert complaints == []
