"""What commit 1bb90d3 stored opens whole, from its backup or as the database that it left.

`released/make.py` made the data. These tests use only what users use, and import nothing from the
product, so they hold however its modules and tables are rearranged.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import httpx
import psycopg
import pytest
from psycopg import sql
from selectolax.lexbor import LexborHTMLParser

from tests.servers import ROOT, eventually, free_port, serve
from tests.standin import StandIn, call, say

pytestmark = pytest.mark.xdist_group("upgrade")

RELEASED = Path(__file__).parent / "released"
BACKUP = RELEASED / "site.backup"
FACTS = json.loads((RELEASED / "facts.json").read_text())
CONVERSATIONS = FACTS["conversations"]
WAYS = ("restored", "migrated")
TIMES = """SELECT table_name, column_name FROM information_schema.columns
JOIN information_schema.tables USING (table_schema, table_name)
WHERE table_schema = 'public' AND table_type = 'BASE TABLE' AND is_generated = 'NEVER'
  AND data_type IN ('date', 'timestamp with time zone')"""
TRIGGERS = """SELECT tgname, pg_get_triggerdef(oid), pg_get_functiondef(tgfoid) FROM pg_trigger
WHERE NOT tgisinternal AND tgrelid::regclass::text ~ 'knowledge' ORDER BY tgname"""


class Site:
    def __init__(self, server, standin, mail, database):
        self.server, self.standin, self.mailbox, self.database = server, standin, mail, database
        self.http = httpx.Client(base_url=server.url, timeout=30)

    def api(self, who, path, body=None):
        token = FACTS["tokens"].get(who)
        url = f"/api/v1/{path}" if token else f"/public/{path}"
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        response = self.http.request("POST" if body else "GET", url, json=body, headers=headers)
        assert response.status_code == 200, response.text
        return response.json()

    def page(self, path):
        """An admin page, opened with the session from before the upgrade."""
        response = self.http.get(path, headers={"Cookie": f"sessionid={FACTS['session']}"})
        assert response.status_code == 200, path
        return LexborHTMLParser(response.text)

    def text(self, path):
        return " ".join(self.page(path).css_first("#content").text(separator=" ").split())

    def row(self, path, words):
        """The page of the one row of a list that shows these words."""
        [row] = [each for each in self.page(path).css("#result_list tr") if words in each.text()]
        return row.css_first("a").attributes["href"]

    def mail(self):
        return "".join(each.read_text() for each in self.mailbox.glob("*"))

    def given(self, who, question):
        """All that the model is sent with a question."""
        self.standin.requests.clear()
        self.api(who, "ai/chat", {"message": question})
        return str(self.standin.requests)

    def result(self, who, tool, **args):
        self.standin.script(call(tool, **args), say("There."))
        return self.api(who, "ai/chat", {"message": tool})["steps"][-1]["result"]


def bring_forward(database):
    """Move the site's past up to today, so that nothing has expired or been forgotten."""
    made = datetime.fromisoformat(FACTS["made"])
    days = timedelta((datetime.now(UTC) - made).days)
    database.execute("SET session_replication_role = replica")  # no trigger sees this
    for table, column in database.execute(TIMES).fetchall():
        if "expir" in column:
            query = "UPDATE {0} SET {1} = now() + '1 hour' WHERE {1} IS NOT NULL"
        else:
            query = "UPDATE {0} SET {1} = {1} + %(days)s WHERE {1} <= %(made)s"
        names = sql.Identifier(table), sql.Identifier(column)
        database.execute(sql.SQL(query).format(*names), {"days": days, "made": made})


@contextmanager
def upgraded(way, cluster_url, folder):
    user, host = re.match(r"postgres://(.+?)@/(.+)/", cluster_url).groups()
    address = {"user": user, "host": host, "autocommit": True}
    standin, port = StandIn().start(), free_port()
    env = {
        "DATABASE_URL": f"{cluster_url.rpartition('/')[0]}/{way}",
        "PARLOIR_HOME": str(folder / "home"),
        "PARLOIR_URL": f"http://127.0.0.1:{port}",
        "PARLOIR_HANDOFF_EMAILS": "team@example.org",
        "PARLOIR_RATE_STAFF": "1000/m",
        "PARLOIR_RATE_PUBLIC": "1000/m",
        "EMAIL_URL": f"filemail:///{folder}/mail",
        "GEMINI_BASE_URL": standin.url,
        "GEMINI_API_KEY": standin.key,
    }
    with ExitStack() as stack:
        stack.callback(standin.stop)
        cluster = stack.enter_context(psycopg.connect(**address, dbname="postgres"))
        cluster.execute(f"CREATE DATABASE {way}")
        stack.callback(cluster.execute, f"DROP DATABASE {way} WITH (FORCE)")
        if way == "restored":
            command = [sys.executable, ROOT / "manage.py", "restore", BACKUP]
        else:
            [(programs,)] = cluster.execute("SELECT setting FROM pg_config WHERE name = 'BINDIR'")
            target = ["--host", host, "--username", user, "--dbname", way]
            command = [Path(programs, "pg_restore"), *target, "--no-owner", "--no-acl", BACKUP]
        inherited = {name: value for name, value in os.environ.items() if "DJANGO_" not in name}
        subprocess.run(command, env=inherited | env, check=True)
        with psycopg.connect(**address, dbname=way) as database:
            bring_forward(database)
        server = stack.enter_context(serve(env, port=port))
        site = Site(server, standin, folder / "mail", address | {"dbname": way})
        with site.http:
            yield site


@pytest.fixture(scope="module")
def sites(server_env, tmp_path_factory):
    url = server_env["DATABASE_URL"]
    starts = [upgraded(way, url, tmp_path_factory.mktemp(way)) for way in WAYS]
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        yield dict(zip(WAYS, pool.map(stack.enter_context, starts), strict=True))


@pytest.fixture(params=WAYS)
def site(request, sites):
    site = sites[request.param]
    yield site
    assert not site.standin.refused
    assert "Traceback" not in site.server.log


def cut_to(old, new):
    """`new`, less the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [cut_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def lasting(value):
    """Without times, which were moved, and the results that the next test looks at."""
    if isinstance(value, list):
        return [lasting(each) for each in value]
    if not isinstance(value, dict):
        return value
    passing = {"who", "created_at", "updated_at"}
    passing |= (
        {"result"} if value.get("tool") == "search_knowledge" or value.get("ok") is False else set()
    )
    return {key: lasting(each) for key, each in value.items() if key not in passing}


# First come the tests that read figures which later ones change.


def test_the_dashboard_keeps_its_tallies_and_the_tokens_spent(site):
    cards = site.page("/admin/").css("a.card, .chart")
    figures = {card.css_first("h2").text(): card.css_first(".figure").text() for card in cards}
    expected = FACTS["dashboard"].copy()
    del expected["Indexed fragments"]  # the queued upload adds one
    expected["Answered with a source"] = "22.2%"  # 2 of 9: the release counted the degraded one
    with psycopg.connect(**site.database) as database:  # and the worker may have embedded it
        query = "SELECT coalesce(sum(prompt), 0) FROM assistant_usage WHERE account = 'site'"
        (indexed,) = database.execute(query).fetchone()
    new, old = (int(each.pop("Tokens").replace(",", "")) for each in (figures, expected))
    assert old <= new <= old + indexed
    assert cut_to(expected, figures) == expected


def test_old_tokens_have_a_cost_under_the_default_assistant(site):
    with psycopg.connect(**site.database) as database:
        (day,) = database.execute("SELECT min(day) FROM assistant_usage").fetchone()
    page = site.page(f"/admin/assistant/usage/?month={day:%Y-%m}&assistant=default")
    assert page.css_first(".figure").text().startswith("$0.0") and "Chat" in page.text()


def test_conversations_read_as_they_did_with_the_old_tokens(site):
    for old in CONVERSATIONS.values():
        new = site.api(old["who"], f"ai/conversations/{old['id']}")
        assert cut_to(lasting(old), new | {"id": old["id"]}) == lasting(old)


def test_staff_find_their_old_conversations(site):
    old = next(each for each in CONVERSATIONS.values() if each["who"] in FACTS["tokens"])
    found = site.api(old["who"], f"ai/conversations?q={quote(old['turns'][0]['question'][:100])}")
    assert old["id"] in [each["conversation"] for each in found["results"] if each["excerpt"]]


def test_old_steps_keep_only_cited_text_and_say_what_was_declined(site):
    threads = [site.api(c["who"], f"ai/conversations/{c['id']}") for c in CONVERSATIONS.values()]
    results = [
        (turn, step["result"]) for t in threads for turn in t["turns"] for step in turn["steps"]
    ]
    assert {"outcome": "declined"} in [result for _, result in results]
    kept = [
        ("content" in passage, passage["n"] in [source["n"] for source in turn["sources"]])
        for turn, result in results
        for passage in (result or {}).get("passages", ())
    ]
    assert set(kept) == {(True, True), (False, False)}


def test_old_answers_are_traced_to_the_documents_that_they_cited(site):
    query = "SELECT DISTINCT origins <> '{}' FROM assistant_turn WHERE sources <> '[]'"
    with psycopg.connect(**site.database) as database:
        assert database.execute(query).fetchall() == [(True,)]


def test_admin_keeps_ratings_gaps_handoffs_and_the_audit(site):
    rated = site.row("/admin/assistant/conversation/", "opening hours")
    assert "Sundays are missing" in site.text(rated)
    assert "Times asked: 2" in site.text(site.row("/admin/assistant/gap/", "Mongolia"))
    desk = site.text(site.row("/admin/assistant/handoff/", "vera@example.com"))
    assert "Yes, by rail" in desk and "admin" in desk
    audit = site.text("/admin/assistant/toolcall/")
    assert audit.count("creer_demande_conges") >= 4 and "Declined" in audit


def test_an_answered_handoff_stays_with_its_person(site):
    with psycopg.connect(**site.database) as database:
        query = "SELECT forwarding, last_reply > 0, waiting_since, new FROM assistant_handoff"
        found = database.execute(f"{query} WHERE email = 'vera@example.com'").fetchall()
    assert found == [(True, True, None, False)]


def test_up_names_each_migration_of_an_upgrade_and_is_otherwise_quiet(sites):
    log = sites["migrated"].server.log
    assert "Upgrading the database" in log and "Applying assistant.0007_accounts... OK" in log
    assert "migrat" not in sites["restored"].server.log.lower()


def test_the_old_password_signs_in(site):
    with httpx.Client(base_url=site.server.url) as browser:
        form = {"username": "admin", "password": FACTS["password"]}
        form["csrfmiddlewaretoken"] = browser.get("/login").cookies["csrftoken"]
        assert browser.post("/login", data=form).status_code == 302


def test_prompts_keep_their_history_and_the_widget_its_wording(site):
    sent = site.given("e001", "Who are you?")
    assert "Questions about Brindille." in sent and "Sign as Twig." in sent
    assert "Questions about furniture." in site.text("/admin/prompts/prompt/version/1/")
    assert "furniture" in site.text(site.row("/admin/prompts/prompt/", "Scope"))
    widget = site.page("/admin/assistant/widget/1/change/").html
    assert "#884422" in widget and "Bienvenue !" in widget


@pytest.mark.parametrize(
    ("question", "words", "readers"),
    [
        ("When does the shop open?", "opens at nine", ["visitor", "e001"]),
        ("Can I return a chair?", "within thirty days", ["visitor", "e001"]),
        ("What is the office network called?", "Sparrow", ["e001"]),
        ("What is the shop's alarm code?", "marmalade", ["e001"]),
        ("Is there a winter sale on stools?", "walnut", []),
        ("Were the merger talks abandoned?", "Heron", []),
    ],
)
def test_each_passage_has_the_readers_that_it_had(site, question, words, readers):
    assert [who for who in ("visitor", "e001") if words in site.given(who, question)] == readers


def test_a_card_with_a_parallel_read_is_confirmed_with_its_signatures(site):
    contents = confirm(site, "parallel card")
    signatures = [FACTS["signatures"][name] for name in ("first round", "second round")]
    assert found("thoughtSignature", contents) == signatures
    results = found("functionResponse", contents)
    names = ["search_knowledge", "consulter_solde", "creer_demande_conges"]
    assert [each["name"] for each in results] == names
    assert "'rtt': 3" in str(results[1]) and "2090-03-08" in str(results[2])
    requests = site.result("e001", "lister_demandes", employe_id="E001")["demandes"]
    assert [each["date_debut"] for each in requests] == ["2090-03-08", "2090-03-06"]
    balance = site.result("e001", "consulter_solde", employe_id="E001")
    assert (balance["conges_payes"], balance["rtt"]) == (18, 2)


def test_a_card_from_a_spoken_question_is_confirmed(site):
    contents = confirm(site, "spoken card")
    assert found("thoughtSignature", contents) == [FACTS["signatures"]["spoken"]]
    assert "Book me the ninth of March" in str(contents[0])
    assert site.result("e002", "consulter_solde", employe_id="E002")["rtt"] == 8


def test_knowledge_has_the_triggers_of_a_new_database(site, server_env):
    name = server_env["DATABASE_URL"].rpartition("/")[2]
    with (
        psycopg.connect(**site.database) as old,
        psycopg.connect(**site.database | {"dbname": name}) as new,
    ):
        triggers = old.execute(TRIGGERS).fetchall()
        assert triggers == new.execute(TRIGGERS).fetchall()
    assert {name.split("_")[0] for name, *_ in triggers} == {"pgtrigger"}


def test_row_security_holds(site):
    site.standin.script(call("consulter_solde", employe_id="E003"), say("No."))
    assert not site.api("e001", "ai/chat", {"message": "Lucie's balance?"})["steps"][-1]["ok"]


def test_queued_jobs_run_and_only_the_new_upload_is_embedded(site):
    eventually(lambda: "To: noor@example.com" in site.mail(), 30)
    eventually(lambda: "To: team@example.org" in site.mail(), 30)
    assert "vera@example.com" not in site.mail()  # her reply was sent before the backup

    indexed = f"Indexed fragments {int(FACTS['dashboard']['Indexed fragments']) + 1} Up to date"
    eventually(lambda: indexed in site.text("/admin/"), 30)
    sent = [one for body in site.standin.embed_requests for one in body.get("requests", [body])]
    [passage] = [text for text in map(str, sent) if "query" not in text.lower()]
    assert "bicycle courier" in passage
    assert site.api("e001", "knowledge/search", {"query": "meals on a trip"})["mode"] == "hybrid"
    assert "bicycle courier" in site.given("visitor", "Who brings small orders?")


def upload(site, *files, **fields):
    token = "t" * 32
    site.http.post(
        "/admin/knowledge/document/upload/",
        headers={"Cookie": f"sessionid={FACTS['session']}; csrftoken={token}"},
        data={"csrfmiddlewaretoken": token, **fields},
        files=[("uploads", file) for file in files],
    )


def test_unchanged_files_are_read_again_and_what_was_hidden_stays_so(site):
    returns = "# Returns\n\nReturn a chair within thirty days."
    shop = (
        "question,answer\nOpening hours,The shop opens at nine.\n"
        "Alarm,The shop's alarm code is marmalade.\n"
        "Old sale,The winter sale takes a third off walnut stools.\n"
    )
    upload(site, ("returns.md", returns), ("shop.csv", shop), audience="public")
    path = "/admin/knowledge/document/upload/"
    eventually(lambda: "Still hidden: Alarm, Old sale." in site.text(path), 30)
    assert "Replaced" in site.text(path)
    sent = site.given("visitor", "The shop's alarm code, and the winter sale?")
    assert "marmalade" not in sent and "walnut" not in sent


def test_a_file_uploaded_again_is_known_for_the_same_document(site):
    upload(site, ("returns.md", "# Returns\n\nReturn a chair within sixty days."))
    eventually(lambda: "sixty days" in site.text("/admin/knowledge/fragment/?q=chair"), 30)
    sent = site.given("visitor", "How long do I have to return a chair?")
    assert "within sixty days" in sent and "within thirty days" not in sent


def confirm(site, name):
    """Press Confirm, and return what the model is then sent."""
    old = CONVERSATIONS[name]
    approval = {"id": old["turns"][-1]["approval"]["id"], "approve": True}
    site.standin.script(say("Booked."))
    answer = site.api(old["who"], "ai/chat", {"conversation": old["id"], "approval": approval})
    assert answer["reply"].endswith("Booked.")
    assert [action["outcome"] for action in answer["actions"]] == ["ok"]
    return site.standin.requests[-1]["contents"]


def found(key, contents):
    return [part[key] for content in contents for part in content["parts"] if key in part]
