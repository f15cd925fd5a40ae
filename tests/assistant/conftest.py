"""Fixtures that the assistant's tests share."""

from functools import partial

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.test import Client

from assistant import service
from assistant.chat import repeats
from assistant.gemini import Gemini
from knowledge.models import Document, Fragment
from tests.clients import CHAT, PUBLIC_CHAT, abearer, in_process


@pytest.fixture
def assistant(db, standin, settings, monkeypatch):
    """The application in this process, with keyword search and no waiting between retries."""
    settings.PARLOIR_EMBEDDER = "none"
    repeats._answers.clear()
    monkeypatch.setattr(service, "Gemini", partial(Gemini, backoff=0.001))


@pytest.fixture
async def staff(assistant):
    async with in_process(headers=await abearer("ana")) as client:
        yield client


@pytest.fixture
async def visitor(assistant):
    async with in_process() as client:
        yield client


def asking(client, path):
    async def ask(message=None, **body):
        response = await client.post(path, json={"message": message, **body})
        assert response.status_code == 200, response.text
        return response.json()

    return ask


@pytest.fixture
def ask(staff):
    return asking(staff, CHAT)


@pytest.fixture
def ask_as_visitor(visitor):
    return asking(visitor, PUBLIC_CHAT)


@pytest.fixture
def handbook(db):
    def add(audience, title, content, url=""):
        document = Document.objects.create(title=title, audience=audience)
        Fragment.objects.create(
            document=document, audience=audience, title=title, content=content, url=url
        )

    add("public", "Opening hours", "The shop opens at nine.", "https://shop.example/hours")
    add("public", "Delivery", "Parcels arrive within three days.")
    add("staff", "Alarm code", "The warehouse alarm code is 4471.")
    add("staff", "Expenses", "Meals are refunded up to 25 euros.")


@pytest.fixture
def admin_with(db):
    """A signed-in client, with these permissions (by codename) and groups (capitalised)."""

    def sign_in(*rights):
        user = User.objects.create(username=f"admin{User.objects.count()}", is_staff=True)
        user.groups.set(Group.objects.filter(name__in=rights))
        user.user_permissions.set(Permission.objects.filter(codename__in=rights))
        assert user.groups.count() + user.user_permissions.count() == len(rights)
        client = Client(headers={"host": "localhost"})
        client.force_login(user)
        client.user = user
        return client

    return sign_in


@pytest.fixture
def editor(admin_with):
    return admin_with("Editors")


@pytest.fixture
def reader(admin_with):
    """An editor who may read what staff asked."""
    return admin_with("Editors", "read_staff_questions", "view_toolcall")


@pytest.fixture
def ana(db):
    return User.objects.create(username="ana")
