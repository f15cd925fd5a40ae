"""Proxies, host names, headers, probes and metrics."""

import errno
from unittest.mock import Mock

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.clients import CHAT, PUBLIC_CHAT, PUBLIC_STREAM, abearer, in_process

QUESTION = {"message": "Hello", "history": [{"role": "user", "text": "Hi"}]}


@pytest.mark.parametrize(("address", "believed"), [("10.1.2.3", True), ("203.0.113.9", False)])
async def test_only_a_trusted_proxy_sets_the_scheme_and_request_id(db, settings, address, believed):
    settings.PARLOIR_TRUSTED_PROXIES = ["10.0.0.0/8"]
    headers = {"X-Forwarded-Proto": "https", "X-Request-ID": "from-the-proxy"}
    async with in_process(address, headers=headers) as client:
        token = (await client.get("/login")).cookies["csrftoken"]
        form = {"csrfmiddlewaretoken": token, "language": "fr"}
        response = await client.post(
            "/language", data=form, headers={"Origin": "https://localhost"}
        )
    assert (response.status_code != 403) == believed
    assert (response.headers["X-Request-ID"] == "from-the-proxy") == believed


async def test_probes_answer_under_any_host_name_and_nothing_else_does(db):
    async with in_process(headers={"Host": "10.0.0.7:8000"}) as client:
        paths = ["/healthz", "/readyz", "/", CHAT, PUBLIC_CHAT, PUBLIC_STREAM]
        assert [(await client.get(path)).status_code for path in paths] == [200, 200] + [400] * 4


async def test_pages_and_the_api_carry_security_headers(db):
    async with in_process() as client:
        page, api = await client.get("/login"), await client.post(CHAT)
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    for response in (page, api):
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert response.headers["X-Frame-Options"] == "DENY"


@pytest.mark.parametrize("path", ["/api/v1/ai/attachments", "/login"])
@pytest.mark.parametrize(
    "copy", ["tempfile.TemporaryFile", "django.core.files.temp.NamedTemporaryFile"]
)
async def test_an_upload_that_django_has_no_room_to_copy_is_told_so(
    db, settings, monkeypatch, path, copy
):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 10
    async with in_process(headers=await abearer("ana"), cookies={"csrftoken": "a" * 32}) as client:
        monkeypatch.setattr(copy, Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
        response = await client.post(path, files={"file": ("a.txt", b"The shop opens at nine.")})
    assert (response.status_code, response.json()) == (
        503,
        {"detail": "The server's disk is full."},
    )


async def test_metrics_need_their_token(db, settings):
    async with in_process() as client:
        assert (await client.get("/metrics")).status_code == 404
        settings.PARLOIR_METRICS_TOKEN = "scraper"
        assert (await client.get("/metrics", headers=await abearer("ana"))).status_code == 401


async def test_metrics_count_requests_answers_and_tokens(db, standin, settings):
    settings.PARLOIR_METRICS_TOKEN = "scraper"

    async def read():
        page = await client.get("/metrics", headers={"Authorization": "Bearer scraper"})
        families = text_string_to_metric_families(page.text)
        return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}

    async with in_process() as client:
        before = await read()
        await client.post(PUBLIC_CHAT, json=QUESTION)
        growth = {key: value - before.get(key, 0) for key, value in (await read()).items()}
    assert growth["parloir_requests_total", "public", "200"] == 1
    assert growth["parloir_answers_total", "answered"] == 1
    assert growth["parloir_first_word_seconds_count",] == 1
    assert growth["parloir_tokens_total", "prompt"] > 0
    assert growth["parloir_open_streams",] == 0
