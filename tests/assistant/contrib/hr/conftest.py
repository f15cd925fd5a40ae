import pytest
from django.contrib.auth.models import User

from assistant.contrib.hr import sample


@pytest.fixture
def company(db):
    sample.load()


@pytest.fixture
def hr(db, client):
    """The admin site, as a superuser."""
    client.force_login(User.objects.create_superuser("boss", "boss@example.com"))
    return client
