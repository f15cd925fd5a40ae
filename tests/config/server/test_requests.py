"""What the real server does with a request before Django sees it."""

import re
import socket
from itertools import takewhile

import httpx
import psutil
import pytest
from django.contrib.auth.models import User

from knowledge.models import Fragment
from tests.clients import CHAT, PUBLIC_CHAT, PUBLIC_STREAM, STREAM, bearer
from tests.servers import eventually

MIB = 2**20
UPLOAD = "/admin/knowledge/document/upload/"


def exchange(server, request):
    """Send these bytes, and return the first response, in however many pieces it comes."""
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), 10) as connection:
        connection.sendall(request.encode())
        with connection.makefile("rb") as stream:
            head = b"".join(takewhile(bytes.strip, stream))
            length = re.search(rb"Content-Length: (\d+)", head)
            return head + stream.read(int(length[1]) if length else 0)


@pytest.mark.parametrize("path", [CHAT, STREAM, PUBLIC_CHAT, PUBLIC_STREAM, "/login", UPLOAD])
def test_body_over_a_mebibyte_is_refused_in_json(server, path):
    response = httpx.post(server.url + path, content=b" " * (MIB + 1))
    assert response.status_code == 413
    assert response.json() == {"detail": "The request is too large: the limit is 1 MiB."}


def test_body_of_a_mebibyte_is_read_whole(server):
    body = b'{"message": "Hello"}'.rjust(MIB)
    for path in (PUBLIC_CHAT, PUBLIC_STREAM):
        headers = {"Content-Type": "application/json"}
        assert httpx.post(server.url + path, content=body, headers=headers).status_code == 200


def test_huge_body_of_unknown_length_is_refused_without_being_kept(server):
    process, memory = psutil.Process(server.process.pid), []

    def body():
        for _ in range(200):
            memory.append(process.memory_info().rss)
            yield b" " * MIB

    headers = {"Origin": "https://an-assistants-site.example"}
    response = httpx.post(server.url + PUBLIC_STREAM, content=body(), headers=headers)
    assert response.status_code == 413
    assert response.headers["Access-Control-Allow-Origin"] == "*"
    assert process.memory_info().rss - min(memory) < 50 * MIB


def test_refusal_comes_before_the_body_is_sent(server):
    head = f"POST {CHAT} HTTP/1.1\r\nContent-Length: {MIB**2}\r\nExpect: 100-continue\r\n\r\n"
    assert exchange(server, head).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("size", [17_000, 4 * MIB])
def test_an_address_or_a_header_that_is_too_long_is_told_so(server, size):
    address = exchange(server, f"GET {PUBLIC_CHAT}?q={'a' * size} HTTP/1.1\r\n\r\n")
    assert address.startswith(b"HTTP/1.1 414") and b"Allow-Origin: *" in address
    assert address.endswith(b'{"detail":"The address is too long: the limit is 16 KiB."}')
    header = exchange(server, f"GET / HTTP/1.1\r\nCookie: {'a' * size}\r\n\r\n")
    assert header.startswith(b"HTTP/1.1 431")


def test_admin_may_upload_more_up_to_its_own_limit(server, client):
    client.force_login(User.objects.create_superuser("root"))
    session = client.cookies["sessionid"].value
    with httpx.Client(base_url=server.url, cookies={"sessionid": session}) as browser:
        form = {"csrfmiddlewaretoken": browser.get(UPLOAD).cookies["csrftoken"]}
        files = {"uploads": ("large.txt", b" " * (5 * MIB) + b"The last words.")}
        assert browser.post(UPLOAD, data=form | {"audience": "staff"}, files=files).is_redirect
    eventually(lambda: Fragment.objects.filter(content="The last words.").exists(), 40)
    head = f"POST {UPLOAD} HTTP/1.1\r\nCookie: sessionid={session}\r\nContent-Length: {101 * MIB}"
    assert b"the limit is 100 MiB" in exchange(server, head + "\r\n\r\n")


def test_only_staff_may_send_a_large_attachment(server):
    head = f"POST /api/v1/ai/attachments HTTP/1.1\r\nContent-Length: {26 * MIB}\r\n"
    assert b"the limit is 1 MiB" in exchange(server, head + "\r\n")
    token = bearer("ana")["Authorization"]
    assert b"the limit is 25 MiB" in exchange(server, f"{head}Authorization: {token}\r\n\r\n")


def test_client_cannot_ask_for_a_websocket_or_choose_the_prefix_of_links(server):
    headers = {"Upgrade": "websocket", "Connection": "Upgrade", "Daphne-Root-Path": "/elsewhere"}
    response = httpx.get(f"{server.url}/me/ai", headers=headers)
    assert response.headers["Location"] == "/login?next=/me/ai"


def test_pipelined_requests_are_each_answered(server):
    paths = ["/login", "/public/none", "/login", "/login"]
    requests = [f"GET {path} HTTP/1.1\r\nHost: localhost\r\n" for path in paths]
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), 10) as connection:
        connection.sendall(("\r\n".join(requests) + "Connection: close\r\n\r\n").encode())
        received = connection.makefile("rb").read()
    assert re.findall(rb"HTTP/1.1 (\d+)", received) == [b"200", b"404", b"200", b"200"]


@pytest.mark.parametrize("path", ["/%00", "/static/%00", "/public/%ff", "/api/v1/%ed%a0%80"])
def test_odd_path_is_not_found(server, path):
    assert httpx.get(server.url + path).status_code == 404


def test_a_static_file_is_never_sniffed(server):
    response = httpx.get(f"{server.url}/static/chat/draft.js")
    assert (response.status_code, response.headers["X-Content-Type-Options"]) == (200, "nosniff")


def test_log_names_each_request_and_holds_no_secret_or_text(server, standin):
    headers = bearer("ana")
    answer = httpx.post(server.url + CHAT, json={"message": "My diagnosis"}, headers=headers)
    conversation = answer.json()["conversation"]
    httpx.get(f"{server.url}/reset/MQ/cx1a2b-{'5f' * 16}")
    last = httpx.get(f"{server.url}/api/v1/ai/conversations/{conversation}?q=x", headers=headers)
    line = f"[{last.headers['X-Request-ID']}] config.access: GET /api/v1/ai/conversations/"
    eventually(lambda: line in server.log)
    token = headers["Authorization"].split()[1]
    for secret in ("diagnosis", conversation, token, standin.key, "5f" * 16, "q=x"):
        assert secret not in server.log
