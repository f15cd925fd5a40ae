"""A saved, public source of numbered pages, read as a folder or crawled as a site."""

import json
import os
import random
import secrets
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.drill import load
from benchmarks.drill.relay import Relay

PAGES = 60
DOCUMENTS = """
    SELECT d.key, d.id, d.audience, d.enabled, f.audience, f.searchable, f.content
    FROM knowledge_document d LEFT JOIN ai_knowledge f ON f.document_id = d.id
    WHERE strpos(d.key, %s) > 0 ORDER BY d.key, f.position
"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


class Shelf:
    def __init__(self, site, kind):
        self.site, self.name, self.edition = site, f"shelf{secrets.token_hex(4)}", 0
        self.folder = site.folder / "shelves" / self.name
        self.folder.mkdir()
        self.revise()
        address = str(self.folder)
        if kind == "site":
            handler = partial(Quiet, directory=self.folder.parent)
            self.relay = Relay(
                site.host(ThreadingHTTPServer(("127.0.0.1", 0), handler)).server_port
            )
            address = f"{self.relay.url}/{self.name}/"
        [(self.pk,)] = site.sql(
            "INSERT INTO knowledge_source (kind, address, audience, trusted, delay, secret) "
            "VALUES (%s, %s, 'public', true, 0.03, '') RETURNING id",
            kind,
            address,
        )

    async def stocked(self):
        """Read once. An editor then keeps some pages for staff, and disables others."""
        self.request()
        await self.ended("done")
        for change, ending in ("audience = 'staff'", "3"), ("enabled = false", "7"):
            query = f"UPDATE knowledge_document SET {change} WHERE key LIKE %s"
            self.site.sql(query, f"%/{self.name}/page%{ending}.html")
        self.before = self.documents()
        assert self.current() == PAGES, f"Only {self.current()} pages were imported."
        return self

    def revise(self):
        self.edition += 1
        for number in range(PAGES):
            words = random.Random(f"{self.name}{number}")
            text = " ".join(words.randbytes(4).hex() for _ in range(80))
            page = self.folder / f"page{number}.html"
            body = f"<h1>Page {number}</h1><p>{text} edition{self.edition}.</p>"
            page.write_text(f"<title>Page {number}</title><main>{body}</main>")
            os.utime(page, (10**9 + 10**5 * self.edition,) * 2)

    def request(self):
        """What **Sync now** does."""
        self.site.sql(
            "WITH run AS (INSERT INTO knowledge_run (source_id, state, language, attempts, counts, "
            "error, created_at) VALUES (%s, 'waiting', 'en', 0, '{}', '', now())) "
            "INSERT INTO procrastinate_jobs (queue_name, task_name, args) "
            "VALUES ('sources', 'knowledge.sync', %s)",
            self.pk,
            json.dumps({"pk": self.pk}),
        )

    def run(self):
        """The latest one's state, counts and error."""
        query = "SELECT state, counts, error FROM knowledge_run WHERE source_id = %s ORDER BY id"
        return self.site.sql(query, self.pk)[-1]

    async def ended(self, state):
        took = await load.until(lambda: self.run()[0] in {"done", "failed"}, 150, "a run's end")
        assert self.run()[0] == state, self.run()
        return took

    async def retried(self):
        """A failed run is tried again after a quarter of an hour, which the drill skips."""
        earlier = (
            "UPDATE knowledge_run SET ended_at = now() - '15 min'::interval WHERE source_id = %s"
        )
        self.site.sql(earlier, self.pk)
        self.site.sql("UPDATE knowledge_source SET schedule = 'daily' WHERE id = %s", self.pk)
        await load.until(lambda: self.run()[0] == "done", 90, "the next run")
        self.check_whole()

    def documents(self):
        return self.site.sql(DOCUMENTS, f"/{self.name}/page")

    def current(self):
        """How many pages are stored as they now read."""
        return sum(f"edition{self.edition}" in (row[-1] or "") for row in self.documents())

    def check(self):
        """Whatever their edition: the same documents, each whole, with the same readers."""
        now, before = ([row[:-1] for row in rows] for rows in (self.documents(), self.before))
        assert now == before, f"Pruned, doubled or widened: {sorted({*now} ^ {*before})[:4]}"

    def check_whole(self):
        self.check()
        assert self.current() == PAGES, f"{self.current()} pages are up to date: {self.run()}"
