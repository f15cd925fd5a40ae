"""Has the release fill a site. It runs in that release's checkout, whose stand-in it uses."""

import json
import os
import random
import re
import shutil
import sys
from datetime import date, timedelta
from pathlib import Path

from benchmarks.upgrade.site import ROOT, Site, value
from tests.servers import eventually, free_port, serve
from tests.standin import StandIn, call, say

sys.path.append(str(ROOT / "tests/released"))
import make

SECTIONS, CONVERSATIONS = 20, 100
HNSW = "SELECT indexname, indexdef FROM pg_indexes WHERE indexdef ~ 'USING hnsw'"
# Each copy of a conversation is older than the last. One whose card still waits is not copied.
ORIGINALS = """
CREATE TEMP TABLE originals AS SELECT conversation_id, array_agg(id) AS turns FROM assistant_turn
GROUP BY 1 HAVING NOT bool_or(status = 'waiting')
"""
COPIES = """
CREATE TEMP TABLE copies AS
SELECT conversation_id, turns, n, gen_random_uuid() AS new_id, n * 1000 AS shift,
    n * interval '20 days' / {0} AS age
FROM originals, generate_series(1, {0}) AS n
"""
ITS_TURN = "old.turn_id = ANY (turns)"
CHANGES = {
    "assistant_conversation": (
        "old.id = copies.conversation_id",
        {"id": "new_id", "created_at": "created_at - age", "updated_at": "updated_at - age"},
    ),
    "assistant_turn": (
        "old.conversation_id = copies.conversation_id",
        {
            "id": "id + shift",
            "conversation_id": "new_id",
            "created_at": "created_at - age",
            "question": "CASE question WHEN '' THEN '' ELSE question || ' ' || n END",
        },
    ),
    "assistant_toolcall": (
        ITS_TURN,
        {"id": "gen_random_uuid()", "turn_id": "turn_id + shift", "created_at": "created_at - age"},
    ),
    "assistant_handoff": (
        "old.conversation_id = copies.conversation_id",
        {
            "id": "id + shift",
            "conversation_id": "new_id",
            "created_at": "created_at - age",
            "announced_at": "created_at - age",
        },
    ),
    "assistant_delivery": (
        ITS_TURN,
        {"id": "id + shift", "turn_id": "turn_id + shift", "handoff_id": "handoff_id + shift"},
    ),
}


class Users(make.Site):
    def __init__(self, site):
        self.run = site.run
        super().__init__(site.url, site.env, site.standin)


def write_files(folder, fragments, words):
    for number in range(-(-fragments // SECTIONS)):
        path = folder / ("staff" if number % 3 else "public") / f"guide-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        sections = (
            f"## Part {part}\n\n{' '.join(random.choices(words, k=110))}.\n"
            for part in range(SECTIONS)
        )
        path.write_text("\n".join([f"# Guide {number}\n", *sections]))


def import_knowledge(site, database, vectors, words, documents):
    """The vector indexes are built once at the end, which is much quicker than row by row."""
    indexes = database.execute(HNSW).fetchall()
    for name, _ in indexes:
        database.execute(f"DROP INDEX {name}")
    for number, folder in enumerate(documents):
        shutil.copytree(folder, site.folder / "real/staff" / str(number))
    site.import_files("real")
    missing = vectors - value(database, "SELECT count(*) FROM ai_knowledge")
    write_files(site.folder / "written", missing, words)
    site.import_files("written")
    eventually(lambda: value(database, "SELECT count(embedding) = count(*) FROM ai_knowledge"), 900)
    database.execute("SET maintenance_work_mem = '512MB'")
    for _, definition in indexes:
        database.execute(definition)
    database.execute("ANALYZE")


def converse(users, database):
    """Three turns each. Three in five are staff's, and some of those use tools and cards."""
    query = "SELECT left(content, 90) FROM ai_knowledge WHERE audience = %s ORDER BY md5(content)"
    public, staff = (database.execute(query, [each]).fetchall() for each in ("public", "staff"))
    for number in range(CONVERSATIONS):
        who = ("e001", "visitor", "e002", "visitor", "e001")[number % 5]
        name = f"conversation {number}"
        for (question,) in random.sample(public if who == "visitor" else staff, 2):
            answer = users.ask(name, who, message=question)
        if number % 4 == 0:
            users.rate(who, answer, *random.choice([(1,), (1,), (-1, "Out of date")]))
        last_turn(users, name, who, number)


def last_turn(users, name, who, number):
    if number % 20 == 0:
        day = str(date(2090, 4, 5) + timedelta(weeks=number))
        leave = {"employe_id": "E001", "type_conge": "conges_payes"}
        booking = call("creer_demande_conges", **leave, date_debut=day, date_fin=day)
        card = users.ask(name, who, booking, message=f"Book {day}")
        decision = {"id": card["approval"]["id"], "approve": number % 40 == 0}
        users.ask(name, who, say("As you wish."), approval=decision)
    elif number % 5 == 2:
        balance = call("consulter_solde", employe_id=who.upper())
        users.ask(name, who, balance, say("You have 8 days left."), message="And my balance?")
    elif number % 10 == 1:
        users.ask(name, who, say("I don't know."), message=f"Do you stock item {number}?")
    else:
        users.ask(name, who, say("You are welcome."), message="Thank you, that is clear")
    if number % 50 == 12:
        body = {"conversation": users.conversations[name][1]}
        users.client(who).post("/handoff", json=body).raise_for_status()


def multiply(database, turns):
    """Through the release's own constraints, and the triggers that keep its digests and counts."""
    assert value(database, "SELECT max(id) FROM assistant_turn") < 1000
    database.execute(ORIGINALS)
    missing = turns - value(database, "SELECT count(*) FROM assistant_turn")
    each = value(database, "SELECT sum(cardinality(turns)) FROM originals")
    database.execute(COPIES.format(max(-(-missing // each), 1)))
    database.execute("ANALYZE copies")
    for table, (match, changes) in CHANGES.items():
        names = [each.name for each in database.execute(f"TABLE {table} LIMIT 0").description]
        columns = ", ".join(changes.get(name, f"old.{name}") for name in names)
        database.execute(
            f"INSERT INTO {table} SELECT {columns} FROM {table} old JOIN copies ON {match}"
        )
        if "shift" in changes["id"]:
            sequence = f"pg_get_serial_sequence('{table}', 'id')"
            database.execute(f"SELECT setval({sequence}, max(id)) FROM {table}")
    # So that the cards can still be confirmed when the site is reused.
    database.execute(
        "UPDATE assistant_toolcall SET expires_at = now() + '7 days' WHERE outcome = 'pending'"
    )
    database.execute("VACUUM ANALYZE")


def main(folder, turns, vectors, *documents):
    random.seed(0)
    del os.environ["PYTHONPATH"]  # the site must run what is installed
    prose = [*sorted(Path("docs").glob("*.md")), *sorted(Path("assistant/demo").rglob("*.md"))]
    words = re.findall(r"[^\W\d_]+", " ".join(path.read_text() for path in prose))
    site = Site(Path(folder), StandIn().start(), free_port())
    os.chdir(site.folder)
    for name, text in make.FILES.items():
        (site.folder / "first" / name).parent.mkdir(parents=True, exist_ok=True)
        (site.folder / "first" / name).write_text(text)
    with site.database() as database:
        with serve(site.env, "--demo", port=site.port, command=[site.parloir]) as server:
            users = Users(site)
            password = re.search(r"Username: admin  Password: (\w+)", server.log)[1]
            users.submit("/login", username="admin", password=password)
            make.write_knowledge(users, site.folder / "first")
            make.write_settings(users)
            make.converse(users)
            print("Importing and embedding", flush=True)
            import_knowledge(site, database, int(vectors), words, documents)
            print("Asking", flush=True)
            converse(users, database)
            facts = make.facts(users, password)
        print("Multiplying", flush=True)
        multiply(database, int(turns))
    assert not site.standin.refused
    (site.folder / "facts.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main(*sys.argv[1:])
