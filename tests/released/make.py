"""Writes `site.backup` and `facts.json`: a fictional site, used and backed up by commit 1bb90d3.

Run it from a checkout of that commit, with that checkout's Python and this file's path:

    .venv/bin/python /path/to/tests/released/make.py
"""

import base64
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil
from selectolax.lexbor import LexborHTMLParser

sys.path.insert(0, "")  # that commit's own test tools
from tests.servers import eventually, free_port, serve
from tests.standin import StandIn, fail, say, tone

HERE = Path(__file__).parent
FILES = {
    "public/shop.csv": "question,answer\nOpening hours,The shop opens at nine.\n"
    "Alarm,The shop's alarm code is marmalade.\n"
    "Old sale,The winter sale takes a third off walnut stools.\n",
    "staff/expenses.md": "# Expenses\n\nMeals on a trip are refunded up to 25 euros.\n",
    "staff/merger.md": "# Merger\n\nTalks with the Heron company were abandoned.\n",
    "people.csv": "id,name,email,service,manager,conges_payes,rtt\n"
    "A3,Noor Newcomer,noor@example.com,Sales,,25,8\n",
}


class Site:
    def __init__(self, url, env, standin):
        self.url, self.env, self.standin = url, env, standin
        self.admin = httpx.Client(base_url=url, follow_redirects=True, timeout=30)
        self.visitor = httpx.Client(base_url=f"{url}/public/ai", timeout=30)
        self.tokens = {name: self.run("issue_token", name).strip() for name in ("e001", "e002")}
        self.staff = {
            name: httpx.Client(
                base_url=f"{url}/api/v1/ai", headers={"Authorization": f"Bearer {token}"}
            )
            for name, token in self.tokens.items()
        }
        self.conversations = {}

    def run(self, *args):
        command = [sys.executable, "manage.py", *map(str, args)]
        return subprocess.check_output(command, env=os.environ | self.env, text=True)

    def submit(self, path, files=None, **fields):
        self.admin.get(path)
        fields["csrfmiddlewaretoken"] = self.admin.cookies["csrftoken"]
        page = self.admin.post(path, data=fields, files=files).raise_for_status()
        assert page.history, page.text

    def link(self, path, text):
        rows = LexborHTMLParser(self.admin.get(path).text).css("#result_list tbody tr")
        [row] = [each for each in rows if text in each.text()]
        return row.css_first("a").attributes["href"]

    def upload(self, name, text, audience):
        files = {"uploads": (name, text)}
        self.submit("/admin/knowledge/document/upload/", files, audience=audience)

    def edit(self, model, words, **changes):
        path = self.link(f"/admin/knowledge/{model}/?q={words}", words)
        page = LexborHTMLParser(self.admin.get(path).text)
        fields = {"title": page.css_first("#id_title").attributes["value"]}
        if content := page.css_first("#id_content"):
            fields["content"] = content.text()
        self.submit(path, **fields, **changes)

    def ask(self, name, who, *script, **body):
        self.standin.script(*script)
        if name in self.conversations:
            body["conversation"] = self.conversations[name][1]
        answer = self.client(who).post("/chat", json=body).raise_for_status().json()
        self.conversations[name] = who, answer["conversation"]
        return answer

    def client(self, who):
        return self.staff.get(who, self.visitor)

    def rate(self, who, answer, rating, comment=""):
        body = {key: answer[key] for key in ("conversation", "turn")}
        body |= {"rating": rating, "comment": comment}
        self.client(who).post("/feedback", json=body).raise_for_status()

    def hand_over(self, name, email):
        body = {"conversation": self.conversations[name][1], "email": email}
        self.visitor.post("/handoff", json=body).raise_for_status()


def signature(words):
    return base64.b64encode(f"{words}. ".encode() * 8).decode()


def part(name, signed="", **args):
    call = {"functionCall": {"name": name, "args": args, "id": f"id-{name}"}}
    return call | ({"thoughtSignature": signature(signed)} if signed else {})


def booking(employee, day, signed=""):
    dates = {"date_debut": day, "date_fin": day}  # far enough to stay in the future
    return part("creer_demande_conges", signed, employe_id=employee, type_conge="rtt", **dates)


def write_knowledge(site, folder):
    for audience in ("public", "staff"):
        site.run("knowledge_import", folder / audience, "--audience", audience)
    site.upload("returns.md", "# Returns\n\nReturn a chair within thirty days.", "public")
    eventually(lambda: "Returns" in site.admin.get("/admin/knowledge/fragment/").text, 30)
    written = {"title": "Wifi", "text": "The office network is called Sparrow."}
    site.submit("/admin/knowledge/document/add/", **written, audience="staff")
    eventually(lambda: "Up to date" in site.admin.get("/admin/").text, 30)
    site.edit("fragment", "marmalade", audience="staff", enabled="on")
    site.edit("fragment", "walnut", audience="public")
    site.edit("document", "Merger", audience="staff")


def write_settings(site):
    scope, rules = (site.link("/admin/prompts/prompt/", name) for name in ("Scope", "Instructions"))
    site.submit(scope, text="Questions about furniture.")
    site.submit(scope, text="Questions about Brindille.")
    site.submit(rules, text="Sign as Twig.")
    rows = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 0, "0-language": "fr", "0-greeting": "Bienvenue !"}
    site.admin.get("/admin/assistant/widget/")
    inline = {f"translations-{name}": value for name, value in rows.items()}
    site.submit("/admin/assistant/widget/1/change/", colour="#884422", title="Twig", **inline)


def converse(site):
    meals = site.ask("expenses", "e001", message="How much is refunded for meals on a trip?")
    site.rate("e001", meals, 1)
    site.ask("expenses", "e001", say("Keep the receipt."), message="Что ещё нужно?", lang="ru")
    hours = site.ask("hours", "visitor", message="What are the shop's opening hours?")
    site.rate("visitor", hours, -1, "Sundays are missing")
    assert meals["sources"] and hours["sources"]
    with patch.dict(site.standin.unscripted, chat=lambda body: say("I don't know.")):
        for name in ("gap", "handed over"):
            last = site.ask(name, "visitor", message="Do you ship to Mongolia?")
    with patch.dict(site.standin.unscripted, chat=lambda body: fail(400)):
        assert site.ask("degraded", "e002", message="Anything on zeppelins?")["degraded"]
    site.hand_over("handed over", "vera@example.com")
    desk = site.link("/admin/assistant/handoff/", "Mongolia")
    site.submit(desk, action="reply", seen=last["turn"], text="Yes, by **rail**.")
    eventually(lambda: "Yes, by" in mail(site), 30)

    for day, approve in [("2090-03-06", True), ("2090-03-07", False)]:
        card = site.ask("booked", "e001", say([booking("E001", day, day)]), message=f"Book {day}")
        decision = {"id": card["approval"]["id"], "approve": approve}
        site.ask("booked", "e001", say("As you wish."), approval=decision)

    search = say([part("search_knowledge", "first round", query="meals refunded")])
    read = part("consulter_solde", "second round", employe_id="E001")
    both = say(["Let me see.", read, booking("E001", "2090-03-08")])
    waiting = site.ask("parallel card", "e001", search, both, message="Check, and book 8 March")
    heard = "<transcript>Book me the ninth of March</transcript>"
    clip = {"mime": "audio/wav", "data": base64.b64encode(tone(0.1)).decode()}
    asked = say([heard, booking("E002", "2090-03-09", "spoken")])
    assert waiting["approval"] and site.ask("spoken card", "e002", asked, audio=clip)["approval"]


def leave_jobs_queued(site, server, folder):
    [worker] = psutil.Process(server.process.pid).children()
    worker.send_signal(signal.SIGSTOP)
    site.upload("delivery.md", "# Delivery\n\nA bicycle courier brings small orders.", "public")
    site.run("hr_import", folder / "people.csv", "--apply")
    site.hand_over("gap", "omar@example.com")


def mail(site):
    return "".join(each.read_text() for each in Path(site.env["EMAIL_URL"][12:]).glob("*"))


def facts(site, password):
    page = LexborHTMLParser(site.admin.get("/admin/").text)
    return {
        "made": datetime.now(UTC).isoformat(),
        "password": password,
        "session": site.admin.cookies["sessionid"],
        "tokens": site.tokens,
        "signatures": {name: signature(name) for name in ("first round", "second round", "spoken")},
        "dashboard": {
            card.css_first("h2").text(): card.css_first(".figure").text()
            for card in page.css("a.card, .chart")
        },
        "conversations": {
            name: {"who": who, "id": key, **site.client(who).get(f"/conversations/{key}").json()}
            for name, (who, key) in site.conversations.items()
        },
    }


def main(folder, standin):
    assert subprocess.check_output(["git", "rev-parse", "HEAD"]).startswith(b"1bb90d3")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    port = free_port()
    env = {
        "PARLOIR_HOME": str(folder / "home"),
        "PARLOIR_URL": f"http://127.0.0.1:{port}",
        "PARLOIR_HANDOFF_EMAILS": "team@example.org",
        "PARLOIR_RATE_PUBLIC": "100/m",
        "EMAIL_URL": f"filemail:///{folder}/mail",
        "GEMINI_BASE_URL": standin.url,
        "GEMINI_API_KEY": standin.key,
    }
    with serve(env, "--demo", port=port) as server:
        site = Site(server.url, env, standin)
        password = re.search(r"Username: admin  Password: (\w+)", server.log)[1]
        site.submit("/login", username="admin", password=password)
        write_knowledge(site, folder)
        write_settings(site)
        converse(site)
        leave_jobs_queued(site, server, folder)
        text = json.dumps(facts(site, password), indent=1, ensure_ascii=False)
        (HERE / "facts.json").write_text(text + "\n")
        site.run("backup", HERE / "site.backup")
    assert not standin.refused


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), StandIn().start())
