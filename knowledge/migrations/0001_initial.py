"""The tables, and the triggers of `triggers.sql`."""

from pathlib import Path

import django.db.models.deletion
import pgvector.django.halfvec
import pgvector.django.indexes
from django.db import migrations, models
from pgvector.django import VectorExtension


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        VectorExtension(),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.BigIntegerField(db_default=0)),
                ("texts", models.BigIntegerField(db_default=0)),
                ("reindexed", models.BigIntegerField(db_default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField(verbose_name="title")),
                (
                    "url",
                    models.URLField(
                        blank=True, db_default="", default="", max_length=2000, verbose_name="link"
                    ),
                ),
                (
                    "audience",
                    models.CharField(
                        choices=[("public", "Public"), ("staff", "Staff")],
                        db_default="staff",
                        default="staff",
                        max_length=6,
                        verbose_name="audience",
                    ),
                ),
                (
                    "enabled",
                    models.BooleanField(db_default=True, default=True, verbose_name="enabled"),
                ),
                (
                    "source",
                    models.TextField(editable=False, null=True, unique=True, verbose_name="file"),
                ),
                ("digest", models.TextField(db_default="", default="", editable=False)),
                (
                    "edited",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        editable=False,
                        verbose_name="edited in admin",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="updated")),
            ],
            options={
                "verbose_name": "document",
                "verbose_name_plural": "documents",
                "permissions": [("publish_document", "Can publish knowledge to visitors")],
                "abstract": False,
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("audience__in", ["public", "staff"])),
                        name="knowledge_document_audience",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Fragment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField(verbose_name="title")),
                (
                    "url",
                    models.URLField(
                        blank=True, db_default="", default="", max_length=2000, verbose_name="link"
                    ),
                ),
                (
                    "audience",
                    models.CharField(
                        choices=[("public", "Public"), ("staff", "Staff")],
                        db_default="staff",
                        default="staff",
                        max_length=6,
                        verbose_name="audience",
                    ),
                ),
                (
                    "enabled",
                    models.BooleanField(db_default=True, default=True, verbose_name="enabled"),
                ),
                ("content", models.TextField(verbose_name="text")),
                ("page", models.PositiveIntegerField(blank=True, null=True, verbose_name="page")),
                ("position", models.PositiveIntegerField(db_default=0, default=0, editable=False)),
                (
                    "embedding",
                    pgvector.django.halfvec.HalfVectorField(
                        dimensions=768, editable=False, null=True
                    ),
                ),
                ("embedding_model", models.TextField(db_default="", default="", editable=False)),
                ("indexed_for", models.TextField(db_default="", default="", editable=False)),
                ("error", models.TextField(db_default="", default="", editable=False)),
                ("searchable", models.BooleanField(db_default=True, editable=False)),
                ("withheld", models.BooleanField(db_default=False, editable=False)),
                (
                    "fingerprint",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Func(
                            models.F("content"),
                            models.Func(
                                models.F("title"),
                                0,
                                function="hashtextextended",
                                output_field=models.BigIntegerField(),
                            ),
                            function="hashtextextended",
                            output_field=models.BigIntegerField(),
                        ),
                        output_field=models.BigIntegerField(),
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fragments",
                        to="knowledge.document",
                        verbose_name="document",
                    ),
                ),
            ],
            options={
                "verbose_name": "fragment",
                "verbose_name_plural": "fragments",
                "db_table": "ai_knowledge",
                "abstract": False,
                "indexes": [
                    pgvector.django.indexes.HnswIndex(
                        condition=models.Q(("audience", "public"), ("searchable", True)),
                        fields=["embedding"],
                        name="knowledge_vectors_public",
                        opclasses=["halfvec_cosine_ops"],
                    ),
                    pgvector.django.indexes.HnswIndex(
                        condition=models.Q(("id__gt", 0), ("searchable", True)),
                        fields=["embedding"],
                        name="knowledge_vectors_all",
                        opclasses=["halfvec_cosine_ops"],
                    ),
                    models.Index(fields=["indexed_for"], name="knowledge_indexed_for"),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("audience__in", ["public", "staff"])),
                        name="knowledge_fragment_audience",
                    )
                ],
            },
        ),
        migrations.RunSQL([Path(__file__).with_name("triggers.sql").read_text()]),
    ]
