"""The company and the people of HR's tests."""

import pytest
from django.contrib.auth.models import Group, User

from assistant.contrib.hr import sample


@pytest.fixture
def company(db):
    sample.load()


@pytest.fixture
def hr(db, client):
    """The admin site, as a superuser."""
    client.force_login(User.objects.create_superuser("boss", "boss@example.com"))
    return client


@pytest.fixture
def clerk(db, client):
    """The admin site, as a member of the HR group."""
    user = User.objects.create(username="clerk", is_staff=True)
    user.groups.add(Group.objects.get(name="HR"))
    client.force_login(user)
    return client
