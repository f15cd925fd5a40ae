"""Accounts, sessions and HR's data, as the first release stored them, after migrating."""

from datetime import timedelta

import pytest
from django.contrib.auth.hashers import make_password
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission, User
from django.contrib.contenttypes.models import ContentType
from django.contrib.sessions.backends.db import SessionStore
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import Client, override_settings
from django.utils import timezone
from knox.models import AuthToken

from tests.company import days_left

RELEASED = [("assistant", "0006_groups"), ("hr", "0001_initial")]
IMPORTING = ["add_employee", "change_employee", "change_balance", "add_user", "change_user"]


def connect_to(name):
    connection.close()
    connection.close_pool()
    connection.settings_dict["NAME"] = name
    ContentType.objects.clear_cache()


@pytest.fixture
def released(db):
    """The models of a second database, which stands at the first release."""
    usual = connection.settings_dict["NAME"]
    connection.cursor().execute("CREATE DATABASE released_accounts")
    connect_to("released_accounts")
    try:
        executor = MigrationExecutor(connection)
        leaves = executor.loader.graph.leaf_nodes()
        libraries = [node for node in leaves if node[0] in ("admin", "axes", "knox", "sessions")]
        apps = executor.migrate(RELEASED + libraries).apps
        for config in map(apps.get_app_config, ("auth", "hr")):
            config.models_module = True
            create_permissions(config, verbosity=0, apps=apps)
        yield apps
    finally:
        connect_to(usual)


def session_of(user):
    client = Client()
    with override_settings(SESSION_ENGINE=SessionStore.__module__):
        session = client.session
    session["_auth_user_id"], session["_auth_user_hash"] = (
        str(user.pk),
        user.get_session_auth_hash(),
    )
    session["_auth_user_backend"] = "django.contrib.auth.backends.ModelBackend"
    session.save()
    return client


def test_everyone_keeps_what_they_had_and_nothing_closed_reopens(released, settings, mailoutbox):
    def user(name, **fields):
        fields = {"email": f"{name}@example.org", "password": make_password(None)} | fields
        return User.objects.create(username=name, **fields)

    def record(user, flag, message):
        kind = ContentType.objects.get_for_model(User)
        clerk.logentry_set.create(
            content_type=kind, object_id=user.pk, action_flag=flag, change_message=message
        )

    clerk, leaver = user("clerk", password="x", is_staff=True), user("leaver", is_active=False)
    rights = list(Permission.objects.filter(codename__in=IMPORTING))
    clerk.user_permissions.set(rights[:2])
    clerk.groups.create(name="Payroll").permissions.set(rights[2:])
    sessions = session_of(clerk), session_of(leaver)
    AuthToken.objects.create(leaver)
    user("invited")
    user("former", last_login=timezone.now() - timedelta(days=1))
    record(user("disabled"), 2, "[]")
    record(user("robot"), 1, '[{"added": {}}]')
    record(linked := user("linked"), 1, '[{"added": {}}]')
    employee = released.get_model("hr.Employee").objects.create(pk="A1", user_id=linked.pk)
    released.get_model("hr.Balance").objects.create(employee=employee, conges_payes=2**31 - 1)

    call_command("migrate", verbosity=0)

    assert sessions[0].get("/admin/hr/employee/import/").status_code == 200
    assert not Group.objects.get(name="Payroll").permissions.filter(codename="import_employees")
    assert not AuthToken.objects.exists()
    User.objects.update(is_active=True)
    assert sessions[1].get("/me/ai").status_code == 302
    settings.EMAIL_URL = "smtp://127.0.0.1"
    for name in ("invited", "linked", "former", "disabled", "robot"):
        Client().post("/reset", {"email": f"{name}@example.org"})
    assert [mail.to for mail in mailoutbox] == [["invited@example.org"], ["linked@example.org"]]
    assert days_left("A1") == (2**31 - 1, 0)
