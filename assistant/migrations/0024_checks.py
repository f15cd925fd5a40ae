"""Checks and their runs, which those who edit prompts may use."""

import uuid
from typing import Any

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.contrib.auth.management import create_permissions
from django.db import migrations, models


def let_editors_in(apps: Any, schema_editor: Any) -> None:
    config = apps.get_app_config("assistant")
    config.models_module = True  # Django would create the permissions after the last migration
    create_permissions(config, verbosity=0, apps=apps)
    ours = {"content_type__app_label": "assistant", "content_type__model": "check"}
    for group in apps.get_model("auth", "Group").objects.filter(name="Editors"):
        if group.permissions.filter(codename="change_prompt").exists():
            group.permissions.add(*apps.get_model("auth", "Permission").objects.filter(**ours))


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0023_costs"),
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Check",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "asker",
                    models.CharField(
                        choices=[
                            ("visitor", "Visitor"),
                            ("staff", "Staff"),
                            ("group", "Group"),
                            ("user", "User"),
                        ],
                        default="visitor",
                        max_length=10,
                        verbose_name="asked by",
                    ),
                ),
                (
                    "origins",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, editable=False, size=None
                    ),
                ),
                ("question", models.TextField(max_length=4000, verbose_name="question")),
                ("lang", models.CharField(blank=True, max_length=2, verbose_name="language")),
                (
                    "contains",
                    models.TextField(
                        blank=True,
                        help_text="One per line.",
                        max_length=2000,
                        verbose_name="has these phrases",
                    ),
                ),
                (
                    "never",
                    models.TextField(
                        blank=True,
                        help_text="One per line.",
                        max_length=2000,
                        verbose_name="never has these",
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        blank=True,
                        help_text="Part of a title, or * for any source.",
                        max_length=500,
                        verbose_name="cites",
                    ),
                ),
                (
                    "tool",
                    models.CharField(blank=True, max_length=64, verbose_name="calls the tool"),
                ),
                ("declines", models.BooleanField(default=False, verbose_name="declines")),
                ("edited_at", models.DateTimeField(auto_now=True)),
                ("sample", models.BooleanField(default=False, editable=False)),
                ("searched", models.TextField(default="", editable=False)),
                ("found", models.BooleanField(editable=False, null=True)),
                ("lost", models.BooleanField(default=False, editable=False)),
                ("vector", models.BinaryField(default=b"")),
                ("vector_model", models.TextField(default="", editable=False)),
                (
                    "assistant",
                    models.ForeignKey(
                        default=1,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="assistant.assistant",
                        verbose_name="assistant",
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="auth.group",
                        verbose_name="Group",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="assistant.turn",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="User",
                    ),
                ),
            ],
            options={
                "verbose_name": "check",
                "verbose_name_plural": "checks",
                "ordering": ["id"],
                "permissions": [("run_check", "Can run checks")],
            },
        ),
        migrations.CreateModel(
            name="CheckRun",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("layers", models.JSONField(default=dict)),
                ("model", models.TextField(blank=True)),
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
                "verbose_name": "run of checks",
                "ordering": ["-created_at"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="CheckResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "asker",
                    models.CharField(
                        choices=[
                            ("visitor", "Visitor"),
                            ("staff", "Staff"),
                            ("group", "Group"),
                            ("user", "User"),
                        ],
                        default="visitor",
                        max_length=10,
                        verbose_name="asked by",
                    ),
                ),
                (
                    "origins",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, editable=False, size=None
                    ),
                ),
                ("drafted", models.BooleanField(default=False)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("not_run", "Not run"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("reasons", models.JSONField(default=list)),
                ("answer", models.JSONField(default=dict)),
                ("ms", models.PositiveIntegerField(default=0)),
                ("tokens", models.JSONField(default=dict)),
                ("cost", models.FloatField(default=0, null=True)),
                (
                    "group",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="auth.group",
                        verbose_name="Group",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="assistant.check",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="User",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="assistant.checkrun",
                    ),
                ),
            ],
            options={
                "verbose_name": "result of a check",
                "ordering": ["id"],
                "default_permissions": (),
            },
        ),
        migrations.AddConstraint(
            model_name="checkrun",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("user",), name="one_run"
            ),
        ),
        migrations.RunPython(let_editors_in, migrations.RunPython.noop),
    ]
