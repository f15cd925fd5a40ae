"""Restrictions with the triggers of `restrictions.sql`, traces, and the choice of a model."""

from pathlib import Path

import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0002_upload"),
    ]

    operations = [
        migrations.CreateModel(
            name="Choice",
            fields=[
                ("model", models.TextField(primary_key=True, serialize=False)),
                ("chosen_at", models.DateTimeField()),
                ("used_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Trace",
            fields=[
                ("source", models.TextField(primary_key=True, serialize=False)),
                (
                    "sketch",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
                (
                    "outline",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="document",
            name="outdated",
            field=models.BooleanField(
                db_default=False, default=False, editable=False, verbose_name="behind its file"
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="renamed",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="fragment",
            name="note",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.CreateModel(
            name="Restriction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField()),
                ("kind", models.TextField(choices=[("staff", "Staff"), ("disabled", "Disabled")])),
                ("title", models.TextField()),
                ("content", models.TextField(null=True)),
                ("fingerprint", models.BigIntegerField()),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("present", "Present"),
                            ("missing", "Missing"),
                            ("settled", "Settled"),
                        ],
                        default="present",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        condition=models.Q(("state", "missing")),
                        fields=["source"],
                        name="knowledge_restriction_missing",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("source", "kind", "fingerprint"), name="knowledge_restriction_once"
                    )
                ],
            },
        ),
        migrations.RunSQL([Path(__file__).with_name("restrictions.sql").read_text()]),
    ]
