import pytest
from django.contrib.auth.models import Group, Permission, User
from django.test import Client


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
