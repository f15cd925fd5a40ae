"""From a visitor's request for a person to the reply, end to end."""

import re

import psycopg
from playwright.sync_api import expect

from tests import clusters
from tests.assistant.handoff.conftest import INBOX, body
from tests.servers import eventually, serve

SWEPT = """SELECT FROM procrastinate_periodic_defers
    WHERE task_name = 'handoff.announce_held_back' AND job_id IS NULL"""


def wait_for_the_first_sweep(home):
    """A new worker announces what waits, and after a refusal tries again only in five minutes."""
    sockets = (home / "postgres/sockets").resolve()
    with psycopg.connect(host=sockets, user="parloir", dbname="postgres", autocommit=True) as site:
        eventually(lambda: site.execute(SWEPT).rowcount, seconds=60)


def test_a_visitor_asks_for_a_person_and_gets_the_reply(page, mailbox, tmp_path):
    # A database of its own: the shared server's worker, which has no mail server, would take jobs.
    env = {
        "PARLOIR_HOME": str(tmp_path / "home"),
        "PARLOIR_MODE": "search",
        "EMAIL_URL": f"smtp://127.0.0.1:{mailbox.port}",
        "PARLOIR_HANDOFF_EMAILS": "team@example.org",
    }
    clusters.copy_into(tmp_path / "home")
    with serve(env) as server:
        page.goto(server.url)
        page.get_by_role("button", name="Assistant").click()
        page.get_by_placeholder("Ask a question…").fill("Where is my parcel?")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Not helpful")).to_be_visible()
        wait_for_the_first_sweep(tmp_path / "home")
        mailbox.refusal = "451 Try later"
        page.get_by_role("button", name="Talk to a person").click()
        page.get_by_label("Your e-mail address").fill("vera@example.com")
        page.keyboard.press("Enter")
        eventually(lambda: mailbox.refused, seconds=30)
        mailbox.refusal = None
        (announcement,) = eventually(lambda: mailbox, seconds=30)

        desk = page.context.new_page()
        desk.goto(server.url + re.search(rf"{INBOX}\d+/change/", announcement.get_content())[0])
        desk.fill("[name=username]", "admin")
        desk.fill("[name=password]", re.search(r"Password: (\w+)", server.log)[1])
        desk.keyboard.press("Enter")
        expect(desk.locator(".asked")).to_have_text("Where is my parcel?")
        desk.get_by_label("Your reply").fill("It arrives on Monday.")
        desk.get_by_role("button", name="Send and close").dblclick()
        (reply,) = eventually(lambda: mailbox[1:])
        assert reply.recipients == ["vera@example.com"] and "on Monday" in body(reply)

        page.bring_to_front()
        conversation = page.get_by_role("region", name="Conversation")
        expect(conversation.get_by_text("It arrives on Monday.")).to_have_count(1)
        expect(conversation).to_contain_text("admin, a person on our team")
        expect(conversation).to_contain_text("Write to reopen it.")

        desk = page.context.new_page()  # the inbox may be reloading itself
        desk.goto(re.search(r"http\S+/thread\S+", body(reply))[0])
        desk.get_by_label("Your reply").fill("Which Monday?")
        desk.get_by_role("button", name="Send").click()
        expect(conversation).to_contain_text("Which Monday?")
        expect(conversation).to_contain_text("admin has this conversation")
