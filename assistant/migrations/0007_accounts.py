"""Sessions that know their user, usual addresses, and the mark on a disabled password."""

import json
import zlib
from typing import Any

import django.contrib.auth.models
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models
from django.db.models import Q
from django.utils.http import urlsafe_base64_decode

ADDITION = 1


def move_sessions(apps: Any, schema_editor: Any) -> None:
    old, new = apps.get_model("sessions", "Session"), apps.get_model("assistant", "Session")
    active = apps.get_model("auth", "User").objects.filter(is_active=True)
    users = {str(pk): pk for pk in active.values_list("pk", flat=True)}
    rows = [(row, _owner(row["session_data"])) for row in old.objects.values()]
    new.objects.bulk_create(
        [new(**row, user_id=users[owner]) for row, owner in rows if owner in users], 1000
    )
    old.objects.all().delete()
    apps.get_model("knox", "AuthToken").objects.filter(user__is_active=False).delete()


def _owner(signed: str) -> str | None:
    """The signature is left for each request to check: after a restore, the key comes later."""
    try:
        data = urlsafe_base64_decode(signed.partition(":")[0].removeprefix("."))
        return json.loads(zlib.decompress(data) if signed[0] == "." else data).get("_auth_user_id")
    except (ValueError, zlib.error):
        return None


def mark_disabled_passwords(apps: Any, schema_editor: Any) -> None:
    """Those of users who have signed in, or whose password admin's history shows to be handled."""
    history = apps.get_model("admin", "LogEntry").objects.filter(
        content_type__app_label="auth", content_type__model="user"
    )
    # Disabling a password is recorded as a change to no field.
    changes = history.filter(Q(change_message="[]") | Q(change_message__contains='"password"'))
    handled = set(changes.values_list("object_id", flat=True))
    added = set(history.filter(action_flag=ADDITION).values_list("object_id", flat=True))
    if "hr_employee" in schema_editor.connection.introspection.table_names():
        with schema_editor.connection.cursor() as cursor:  # they may have been invited since
            cursor.execute("SELECT user_id::text FROM hr_employee")
            added -= {pk for (pk,) in cursor}
    handled |= added
    for user in apps.get_model("auth", "User").objects.filter(password__startswith="!"):
        if user.last_login or str(user.pk) in handled:
            user.password = "!disabled:" + user.password[1:]
            user.save(update_fields=["password"])


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0006_groups"),
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("axes", "0010_accessattemptexpiration"),
        ("knox", "0009_extend_authtoken_field"),
        ("sessions", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "session_key",
                    models.CharField(
                        max_length=40, primary_key=True, serialize=False, verbose_name="session key"
                    ),
                ),
                ("session_data", models.TextField(verbose_name="session data")),
                ("expire_date", models.DateTimeField(db_index=True, verbose_name="expire date")),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "session",
                "verbose_name_plural": "sessions",
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="UsualAddress",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address", models.GenericIPAddressField()),
                ("seen_at", models.DateTimeField(auto_now=True, db_index=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("user", "address"), name="one_address")
                ],
            },
        ),
        migrations.RunPython(move_sessions),
        migrations.RunPython(mark_disabled_passwords),
        migrations.CreateModel(
            name="Account",
            fields=[],
            options={
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("auth.user",),
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="account",
            trigger=pgtrigger.compiler.Trigger(
                name="end_access",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."is_active" IS DISTINCT FROM (NEW."is_active"))',
                    func="\n                    DELETE FROM assistant_session WHERE user_id = NEW.id;\n                    DELETE FROM knox_authtoken WHERE user_id = NEW.id;\n                    RETURN NULL;\n                ",
                    hash="6be520df80b0213e8c930d63b02cc6945dfed315",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="UPDATE",
                    pgid="pgtrigger_end_access_88429",
                    table="auth_user",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="account",
            trigger=pgtrigger.compiler.Trigger(
                name="password_changed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."password" IS DISTINCT FROM (NEW."password"))',
                    func="\n                    IF NOT starts_with(NEW.password, '!') THEN\n                        DELETE FROM axes_accessattempt WHERE username = NEW.username;\n                    ELSIF OLD.password <> '' AND NOT starts_with(NEW.password, '!disabled:') THEN\n                        NEW.password := '!disabled:' || substr(NEW.password, 2);\n                    END IF;\n                    RETURN NEW;\n                ",
                    hash="2a24b6a1a95bb18a5d1b4dda573c7b3720675793",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="UPDATE",
                    pgid="pgtrigger_password_changed_62f5b",
                    table="auth_user",
                    when="BEFORE",
                ),
            ),
        ),
    ]
