"""Two real replicas, each with its own data folder, behind the nginx of `deploy/`, with Redis."""

import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date
from types import SimpleNamespace

import httpx
import pytest
from axes.models import AccessAttempt
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.auth.models import User

from assistant.contrib.hr import sample
from assistant.contrib.hr.models import LeaveRequest
from knowledge.models import Document, Fragment
from prompts.models import Prompt
from tests import programs
from tests.clients import CHAT, PUBLIC_CHAT, PUBLIC_STREAM, STREAM, bearer
from tests.servers import eventually, free_port, serve
from tests.standin import call, say

pytestmark = pytest.mark.xdist_group("replicas")


@pytest.fixture(scope="module")
def cluster(server_env, tmp_path_factory):
    port, redis_port, folder = free_port(), free_port(), tmp_path_factory.mktemp("cluster")
    env = server_env | {
        "PARLOIR_URL": f"https://localhost:{port}",
        "PARLOIR_TRUSTED_PROXIES": "127.0.0.1",
        "PARLOIR_RATE_STAFF": "5/999d",
        "REDIS_URL": f"redis://127.0.0.1:{redis_port}",
    }
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        stack.enter_context(programs.redis(redis_port))
        starts = [serve(env | {"PARLOIR_HOME": str(folder / name)}) for name in "ab"]
        replicas = list(pool.map(stack.enter_context, starts))
        stack.enter_context(programs.nginx(port, replicas, folder))
        trust = ssl.create_default_context(cafile=folder / "fullchain.pem")
        yield SimpleNamespace(url=env["PARLOIR_URL"], trust=trust, replicas=replicas)


@pytest.fixture
def proxy(cluster, db, standin):
    with httpx.Client(base_url=cluster.url, verify=cluster.trust, timeout=20) as client:
        yield client


def served_by(cluster, *responses):
    """Which replicas logged these requests."""

    def find(response):
        name = response.headers["X-Request-ID"]
        return eventually(lambda: [each.url for each in cluster.replicas if name in each.log])[0]

    return set(map(find, responses))


@pytest.mark.parametrize("path", [STREAM, PUBLIC_STREAM])
def test_streams_are_not_buffered(proxy, standin, path):
    seen = threading.Event()
    standin.script(say(["The first words ", seen, "and the last."]))
    with proxy.stream("POST", path, json={"message": path}, headers=bearer("ana")) as response:
        for line in response.iter_lines():
            if "The first words" in line:
                seen.set()
    assert seen.is_set()


def test_rate_limit_is_shared(cluster, proxy):
    headers = bearer("ana")
    responses = [proxy.post(CHAT, json={"message": "Hi"}, headers=headers) for _ in range(7)]
    assert [response.status_code for response in responses] == [200] * 5 + [429] * 2
    assert len(served_by(cluster, *responses)) == 2


def test_approval_asked_on_one_is_confirmed_on_the_other(cluster, proxy, standin):
    sample.load()
    monday = str(date.fromisocalendar(date.today().year + 1, 10, 1))
    booking = {"employe_id": "E001", "type_conge": "rtt", "date_debut": monday, "date_fin": monday}
    standin.script(call("creer_demande_conges", **booking), say("Booked."))
    proxy.headers.update(bearer("e001"))
    asked = proxy.post(CHAT, json={"message": "Book that Monday"})
    approval = {"id": asked.json()["approval"]["id"], "approve": True}
    body = {"conversation": asked.json()["conversation"], "approval": approval}
    confirmed = proxy.post(CHAT, json=body)
    assert (confirmed.json()["reply"], LeaveRequest.objects.count()) == ("Booked.", 1)
    assert len(served_by(cluster, asked, confirmed)) == 2


def test_edits_show_on_both(cluster, proxy, standin):
    def ask_both():
        question = {"message": "When does the shop open?"}
        responses = [proxy.post(PUBLIC_CHAT, json=question) for _ in range(2)]
        assert len(served_by(cluster, *responses)) == 2
        return [response.json()["reply"] for response in responses]

    document = Document.objects.create(title="Hours", audience="public")
    Fragment.objects.create(document=document, audience="public", content="The shop opens at 9.")
    assert ask_both() == ["The shop opens at 9. [1]"] * 2
    Fragment.objects.update(content="The shop opens at 10.")
    assert ask_both() == ["The shop opens at 10. [1]"] * 2
    standin.reset()
    Prompt.objects.update_or_create(layer="instructions", defaults={"text": "Be jolly."})
    ask_both()
    assert ["Be jolly." in str(body["systemInstruction"]) for body in standin.requests] == [
        True
    ] * 2


def test_session_made_on_one_holds_on_both_over_tls(cluster, proxy):
    User.objects.create(username="ana", password=PBKDF2PasswordHasher().encode("right", "salt", 1))
    form = {"csrfmiddlewaretoken": proxy.get("/login").cookies["csrftoken"]}
    form |= {"username": "ana", "password": "right"}
    signed_in = proxy.post("/login", data=form, headers={"Origin": cluster.url})
    assert all("Secure" in cookie for cookie in signed_in.headers.get_list("Set-Cookie"))
    assert "max-age" in signed_in.headers["Strict-Transport-Security"]
    pages = [proxy.get("/me/ai") for _ in range(2)]
    assert [page.status_code for page in pages] == [200, 200]
    assert len(served_by(cluster, *pages)) == 2


@pytest.mark.skipif(not programs.has_ipv6(), reason="this machine has no IPv6")
def test_an_ipv6_visitor_is_known_by_its_own_network_whatever_it_claims(cluster, proxy):
    User.objects.create(username="ana", password=PBKDF2PasswordHasher().encode("right", "salt", 1))
    token = "t" * 32
    proxy.post(
        f"{cluster.url.replace('localhost', '[::1]')}/login",
        data={"csrfmiddlewaretoken": token, "username": "ana", "password": "wrong"},
        headers={
            "Host": cluster.url.removeprefix("https://"),
            "Origin": cluster.url,
            "Cookie": f"csrftoken={token}",
            "X-Forwarded-For": "203.0.113.9",
        },
        extensions={"sni_hostname": "localhost"},
    )
    assert AccessAttempt.objects.get().ip_address == "::"  # the /64 of ::1


def test_oversized_body_is_refused_in_json_through_the_proxy(proxy):
    response = proxy.post(PUBLIC_CHAT, content=b" " * 20_000_000)
    assert (response.status_code, list(response.json())) == (413, ["detail"])
