"""A mailbox, a worker and the inbox's pages for hand-off tests."""

from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.contrib.auth.models import Permission, User
from django.test import Client
from procrastinate import JobContext
from procrastinate.contrib.django import app
from procrastinate.jobs import Job
from procrastinate.testing import InMemoryConnector

from assistant.handoff.opening import open_handoff
from assistant.models import Conversation, Handoff
from tests.clients import CHAT, PUBLIC_CHAT, bearer
from tests.servers import free_port

INBOX = "/admin/assistant/handoff/"


class Mailbox(list):
    """What a real SMTP server has received. It refuses recipients while `refusal` is set."""

    refusal = None
    refused = 0

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        self.refused += bool(self.refusal)
        return self.refusal or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(
            envelope.content.replace(b"\r\n", b"\n"), policy=policy.default
        )
        message.recipients = envelope.rcpt_tos
        self.append(message)
        return "250 OK"


@pytest.fixture
def mailbox():
    box = Mailbox()
    box.port = free_port()
    server = Controller(box, "127.0.0.1", box.port, server_hostname="localhost")
    server.start()
    yield box
    server.stop()


@pytest.fixture
def mailing(db, settings, mailbox):
    settings.EMAIL_URL = f"smtp://127.0.0.1:{mailbox.port}"
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mailbox.port
    settings.PARLOIR_HANDOFF_EMAILS = ["team@example.org"]
    settings.PARLOIR_URL = "https://ai.example.org"


@pytest.fixture
def work(mailing, monkeypatch):
    """Runs every job deferred so far, again on each call. A running server must not take them."""
    queue = InMemoryConnector()
    monkeypatch.setattr(app.job_manager, "connector", queue)

    def work(attempts=0):
        for row in queue.jobs.values():
            job, task = Job.from_row(row).evolve(attempts=attempts), app.tasks[row["task_name"]]
            context = JobContext(app=app, job=job, start_timestamp=0, abort_reason=lambda: None)
            task(*[context] * task.pass_context, **job.task_kwargs)

    work.jobs = queue.jobs
    return work


def handed_over(question="Where is my parcel?", email="vera@example.com", **about):
    conversation = Conversation.objects.create(title=question, **about)
    conversation.turns.create(question=question, reply="I do not know.")
    open_handoff(conversation.pk, Handoff.Reason.ASKED, "" if conversation.user else email)
    return Handoff.objects.get(conversation=conversation)


def body(message, kind="plain"):
    return message.get_body([kind]).get_content()


def write(handoff, message):
    """As its user, through the chat's door, with no model to answer."""
    client, user = Client(), handoff.conversation.user
    sent = {"conversation": handoff.conversation_id, "message": message}
    path, headers = (CHAT, bearer(user.username)) if user else (PUBLIC_CHAT, {})
    response = client.post(path, sent, "application/json", headers=headers)
    assert response.status_code == 200, response.text
    return response.json()


def signed_in(username, *permissions, **about):
    user = User.objects.create(username=username, is_staff=True, **about)
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    client.user = user
    return client


def page_of(handoff):
    return f"{INBOX}{handoff.pk}/change/"


def press(client, handoff, action, **fields):
    form = {"action": action, "seen": handoff.conversation.turns.last().pk} | fields
    return client.post(page_of(handoff), form, follow=True)


@pytest.fixture
def sam(db):
    return signed_in("sam", "change_handoff", first_name="Sam")
