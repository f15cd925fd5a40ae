"""The manual's examples, taken from its pages and run in a reader's order on one real site."""

import json
import shlex
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import httpx
import openpyxl
import pytest

from tests.clients import CHAT
from tests.docs.pages import BLOCKS
from tests.servers import serve
from tests.standin import call, say

pytestmark = pytest.mark.xdist_group("docs")
taken = []


def example(page, holding):
    found = [block for block in BLOCKS if block.page == page and holding in block.text]
    assert len(found) == 1, f"{page}.md should have one block with {holding!r}"
    taken.extend(found)
    return found[0].text


NOT_RUN = {
    example("README", "make run"): "it is what runs these tests",
    example("README", "pip install"): "needs a package index; test_wheel.py checks the wheel",
    example("deployment", "pip install"): "the same, and it writes to /opt",
    example("deployment", "systemctl"): "needs root and systemd; test_deploy.py checks the units",
    example("languages", "makemessages"): "rewrites the checkout's catalogues",
}
KEY, DOCTOR = example("README", "GEMINI_API_KEY="), example("README", "parloir doctor")
OWN_DOCUMENTS = example("README", "knowledge_import")
SETTINGS, BEHIND_TLS = example("settings", "PARLOIR_URL="), example("deployment", "PARLOIR_URL=")
OTHER_PROVIDER = example("models", "OPENAI_MODEL=")
SSO = example("sso", "OIDC_CLIENT_ID=")
ISSUERS = [example("sso", issuer) for issuer in ("microsoftonline", "google.com", "YOUR-REALM")]
GRANTS, BACKUP = example("deployment", "CREATE ROLE"), example("deployment", "parloir backup")
SHOP = [
    ("shop/__init__.py", ""),
    ("shop/models.py", example("tools", "# shop/models.py")),
    ("shop/tools.py", example("tools", "# shop/tools.py")),
    ("shop/tools.py", example("tools", "def track_parcel")),
    ("shop/tools.py", example("tools", "@about_user")),
    (".env", example("tools", "PARLOIR_TOOL_APPS=")),
]
MIGRATION = example("tools", "makemigrations")
API = [example("api", route) for route in ("v1/ai/chat", "ai/chat/stream", "knowledge/search")]
TRANSLATE, CLIENT = example("voice", "curl"), example("gemini", "asyncio.run")
FAQ, IMPORT = example("formats", "Question;"), example("knowledge", "knowledge_import")
STAFF, HR_IMPORT = example("hr", "id,name"), example("hr", "hr_import")
PUSH = example("sources", "curl")
COMPLETION = example("clients", "curl")
INSERT = example("search", "INSERT INTO")
SNIPPET, POLICY = example("widget", "<script"), example("widget", "script-src")


def test_every_block_is_run_or_has_a_reason_not_to_be():
    # `text` is for output, diagrams and synopses.
    assert [block for block in BLOCKS if block not in taken and block.language != "text"] == []


@pytest.fixture(scope="module")
def carrier():
    class Parcels(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Authorization"] == "Bearer abc" else 401)
            self.end_headers()
            self.wfile.write(b'{"place": "Lyon", "driver": "Ben"}')

    with HTTPServer(("127.0.0.1", 0), Parcels) as server:
        Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        yield {"CARRIER_URL": f"http://127.0.0.1:{server.server_port}", "CARRIER_TOKEN": "abc"}
        server.shutdown()


@pytest.fixture(scope="module")
def site(reader, carrier):
    reader.sql(GRANTS, user="parloir")
    for name, text in [(".env", KEY), *SHOP]:
        reader.add(name, text)
    reader.run(MIGRATION)
    with serve(reader.env | carrier, "--demo", command=[reader.command]) as server:
        yield server


@pytest.fixture(scope="module")
def curled(reader, site):
    """What the API page's blocks print in one shell, and then that shell's token."""
    script = "printf '\\0'\n".join([*API, 'echo "$TOKEN"'])
    return reader.run(script.replace("http://127.0.0.1:8000", site.url)).split("\0")


@pytest.fixture
def chat(site, curled):
    headers = {"Authorization": f"Bearer {curled[-1].strip()}"}
    with httpx.Client(base_url=site.url, headers=headers, timeout=30) as client:
        yield lambda **body: client.post(CHAT, json=body).raise_for_status().json()


def test_api_examples_answer_from_the_samples(curled):
    answer, stream, found, _ = curled
    assert "leave" in json.loads(answer)["sources"][0]["content"]
    assert not json.loads(answer)["quoted"]
    assert json.loads(stream.partition("event: done\ndata: ")[2])["sources"]
    assert "expense" in json.loads(found)["results"][0]["title"].lower()


def test_chat_client_example_cites_the_samples(reader, site, curled):
    command = COMPLETION.replace("http://127.0.0.1:8000", site.url)
    assert f"]({site.url}/documents/" in reader.run(command, TOKEN=curled[-1].strip())


def test_push_example_leaves_the_file_and_withdraws_the_text(reader, site, curled):
    reader.sql("UPDATE auth_user SET is_superuser = true WHERE username = 'e001'")
    reader.run(PUSH.replace("http://127.0.0.1:8000", site.url), TOKEN=curled[-1].strip())
    reader.sql("UPDATE auth_user SET is_superuser = false WHERE username = 'e001'")
    pushed = reader.sql("SELECT key FROM knowledge_document WHERE key LIKE 'shop/%'")
    assert pushed == [("shop/returns.md",)]


def test_translation_example_is_spoken(reader, site):
    reader.standin.script(say("Өглөөний мэнд"))
    answer = json.loads(reader.run(TRANSLATE.replace("http://127.0.0.1:8000", site.url)))
    assert answer["translated"] == "Өглөөний мэнд"
    assert answer["audio"]["data"]


def test_client_example_prints_an_answer(reader):
    reader.standin.script(say("A day off."))
    script = shlex.join([sys.executable, "-c", CLIENT])
    printed = reader.run(script, GEMINI_API_KEY=reader.standin.key)
    assert printed.startswith("A day off. [")


def test_shop_shows_and_cancels_only_the_users_own_order(reader, chat):
    (mine, me), (theirs, _) = reader.sql(
        "INSERT INTO shop_order (customer_id, status) SELECT id, 'open' FROM auth_user "
        "WHERE username IN ('e001', 'e002') ORDER BY username RETURNING id, customer_id"
    )
    for order, allowed in [(mine, True), (theirs, False)]:
        reader.standin.script(call("order_status", order_id=order), say("There."))
        assert chat(message="Where is it?")["steps"][-1]["ok"] == allowed
        reader.standin.script(call("track_parcel", order_id=order), say("There."))
        tracked = chat(message="And its parcel?")["steps"][-1]["result"]
        assert tracked == ({"place": "Lyon"} if allowed else None)
        reader.standin.script(call("cancel_order", order_id=order), say("There."))
        card = chat(message="Cancel it.")
        assert card["approval"]["summary"] == f"Cancel order {order}"
        assert reader.sql(f"SELECT status FROM shop_order WHERE id = {order}") == [("open",)]
        approval = {"id": card["approval"]["id"], "approve": True}
        chat(conversation=card["conversation"], approval=approval)
    assert reader.sql("SELECT status FROM shop_order ORDER BY id") == [("cancelled",), ("open",)]
    assert f"customer number is {me}." in str(reader.standin.requests[-1]["systemInstruction"])


def test_imported_and_inserted_knowledge_is_found_by_the_running_site(reader, chat):
    reader.add("handbook/canteen.md", "# Canteen\n\nThe canteen serves couscous.\n")
    reader.add("website/faq.csv", FAQ)
    workbook = openpyxl.Workbook()
    for line in FAQ.splitlines():
        workbook.active.append(line.split(";"))
    workbook.save(reader.folder / "faq.xlsx")
    reader.sql(INSERT)
    reader.run(IMPORT)
    faq = "SELECT audience FROM ai_knowledge WHERE url = 'https://example.com/hours' ORDER BY id"
    assert reader.sql(faq) == [("staff",), ("public",)]
    assert "couscous" in chat(message="Does the canteen serve couscous?")["reply"]
    assert "yard" in chat(message="Where is the shed for bicycles?")["reply"]


def test_employee_sample_is_imported(reader, site):
    reader.add("staff.csv", STAFF)
    reader.run(HR_IMPORT)
    assert reader.sql("SELECT manager_id FROM hr_employee WHERE id = 'A2'") == [("A1",)]


def test_backup_example_moves_the_site(reader, site):
    backup, restore = BACKUP.splitlines()
    reader.run(backup)
    reader.run(restore, DATABASE_URL=reader.database_url("moved", "parloir"))
    users = "SELECT username, password FROM auth_user ORDER BY id"
    assert reader.sql(users, "moved", "parloir") == reader.sql(users)


def test_readme_commands_replace_the_samples_with_no_key_then_try_one(reader, site):
    reader.add("handbook/dogs.md", "# Dogs\n\nDogs are welcome.\n")
    printed = reader.run(f"mv .env later.env\n{OWN_DOCUMENTS}mv later.env .env\n{DOCTOR}")
    assert " 0 pending" in printed and "failed " not in printed
    titles = str(reader.sql("SELECT title FROM ai_knowledge"))
    assert "Dogs" in titles and "Brindille" not in titles


def test_settings_examples_pass_the_deployment_check(reader):
    lines = " ".join([SSO, *ISSUERS, SETTINGS, OTHER_PROVIDER]).split()
    settings = dict(line.split("=") for line in lines)
    assert set(BEHIND_TLS.splitlines()) <= set(SETTINGS.splitlines())
    assert "no issues" in reader.run("parloir check --deploy", **settings)
