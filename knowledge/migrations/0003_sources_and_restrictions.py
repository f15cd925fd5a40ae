"""Sources, restrictions, traces and the choice of a model. The models declare the triggers."""

import django.contrib.postgres.fields
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

OLD_TRIGGERS = """
DROP FUNCTION knowledge_forget_vector, knowledge_check_fragment, knowledge_follow_document,
    knowledge_leave_file, knowledge_note_change, knowledge_bump_version CASCADE
"""
# The table exists, without a model. Altering it keeps what an operator has granted on it.
CHANGE_TABLE = """
ALTER TABLE knowledge_change
    ALTER transaction DROP DEFAULT, ALTER transaction TYPE bigint USING transaction::text::bigint
"""


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0002_upload"),
    ]

    operations = [
        migrations.RunSQL([OLD_TRIGGERS]),
        migrations.RunSQL(
            [CHANGE_TABLE],
            state_operations=[
                migrations.CreateModel(
                    name="Change",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "transaction",
                                "texts",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("transaction", models.BigIntegerField()),
                        ("texts", models.BooleanField()),
                    ],
                    options={
                        "default_permissions": (),
                    },
                ),
            ],
        ),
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
            name="Restriction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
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
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.TextField(
                        choices=[("folder", "Folder"), ("upload", "Upload"), ("demo", "Demo")]
                    ),
                ),
                ("address", models.TextField(default="")),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Trace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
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
        migrations.AlterField(
            model_name="document",
            name="source",
            field=models.TextField(editable=False, null=True, verbose_name="file"),
        ),
        migrations.RenameField(model_name="document", old_name="source", new_name="key"),
        pgtrigger.migrations.AddTrigger(
            model_name="document",
            trigger=pgtrigger.compiler.Trigger(
                name="follow_document",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."audience" IS DISTINCT FROM (NEW."audience") OR OLD."enabled" IS DISTINCT FROM (NEW."enabled"))',
                    func="\n            UPDATE ai_knowledge SET audience = CASE WHEN withheld THEN 'staff' ELSE NEW.audience END\n            WHERE document_id = NEW.id;\n            RETURN NULL;\n        ",
                    hash="f42c57dde3abec6db05f1eb6619db916d4444101",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="UPDATE",
                    pgid="pgtrigger_follow_document_790bf",
                    table="knowledge_document",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="document",
            trigger=pgtrigger.compiler.Trigger(
                name="restrict_document",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."audience" IS DISTINCT FROM (NEW."audience") OR OLD."enabled" IS DISTINCT FROM (NEW."enabled"))',
                    func="\n            IF NEW.source_id IS NULL THEN RETURN NULL; END IF;\n            IF OLD.audience = 'public' AND NEW.audience = 'staff' THEN \n        INSERT INTO knowledge_restriction (source_id, key, kind, title, content, fingerprint, state)\n        VALUES (NEW.source_id, NEW.key, 'staff', '', NULL, 0,\n                'present')\n        ON CONFLICT (source_id, key, kind, fingerprint) DO UPDATE SET state = 'present';\n    \n            ELSIF OLD.audience = 'staff' AND NEW.audience = 'public' THEN \n        DELETE FROM knowledge_restriction\n        WHERE (source_id, key, kind) = (NEW.source_id, NEW.key, 'staff')\n          AND fingerprint = 0;\n    \n            END IF;\n            IF NOT NEW.enabled THEN \n        INSERT INTO knowledge_restriction (source_id, key, kind, title, content, fingerprint, state)\n        VALUES (NEW.source_id, NEW.key, 'disabled', '', NULL, 0,\n                'present')\n        ON CONFLICT (source_id, key, kind, fingerprint) DO UPDATE SET state = 'present';\n    \n            ELSIF NOT OLD.enabled THEN \n        DELETE FROM knowledge_restriction\n        WHERE (source_id, key, kind) = (NEW.source_id, NEW.key, 'disabled')\n          AND fingerprint = 0;\n    \n            END IF;\n            RETURN NULL;\n        ",
                    hash="6129ba1e610e5a0f211b6ea9395f5b681bc9c4c1",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="UPDATE",
                    pgid="pgtrigger_restrict_document_ba22a",
                    table="knowledge_document",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="document",
            trigger=pgtrigger.compiler.Trigger(
                name="note_document",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."title" IS DISTINCT FROM (NEW."title") OR OLD."url" IS DISTINCT FROM (NEW."url"))',
                    func="\n        INSERT INTO knowledge_change (transaction, texts) VALUES (txid_current(), False)\n        ON CONFLICT DO NOTHING;\n        RETURN NULL;\n    ",
                    hash="eb5c50536eb5b9710ffc60e95a10b5f231cd3c54",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="UPDATE",
                    pgid="pgtrigger_note_document_882c0",
                    table="knowledge_document",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fragment",
            trigger=pgtrigger.compiler.Trigger(
                name="check_fragment",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE parent record;",
                    func="\n            NEW.searchable := NEW.enabled;\n            IF NEW.document_id IS NULL THEN RETURN NEW; END IF;\n            SELECT audience, enabled INTO parent\n            FROM knowledge_document WHERE id = NEW.document_id FOR SHARE;\n            NEW.searchable := NEW.enabled AND parent.enabled IS TRUE;\n            IF parent.audience = 'public' THEN NEW.withheld := NEW.audience = 'staff';\n            ELSE NEW.audience := 'staff';\n            END IF;\n            RETURN NEW;\n        ",
                    hash="9d73aca1953c80aa7b177727276469cf931aade2",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation='INSERT OR UPDATE OF "audience", "enabled", "searchable", "document_id"',
                    pgid="pgtrigger_check_fragment_915f4",
                    table="ai_knowledge",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fragment",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_vector",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((NEW.title, NEW.content) <> (OLD.title, OLD.content) OR (NEW.embedding IS NULL AND OLD.embedding IS NOT NULL))",
                    func="\n            NEW.embedding := NULL;\n            NEW.embedding_model := '';\n            NEW.indexed_for := '';\n            NEW.error := '';\n            RETURN NEW;\n        ",
                    hash="e625cc3c86b91833ebbda6b6130ab280f43ca848",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="UPDATE",
                    pgid="pgtrigger_forget_vector_7370f",
                    table="ai_knowledge",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fragment",
            trigger=pgtrigger.compiler.Trigger(
                name="restrict_new_fragment",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((NEW.withheld AND NOT NEW.note) OR NOT NEW.enabled)",
                    declare="DECLARE parent record; change record;",
                    func="\n    SELECT source_id, key INTO parent FROM knowledge_document WHERE id = NEW.document_id;\n    IF parent.source_id IS NULL THEN RETURN NULL; END IF;\n    FOR change IN SELECT * FROM (VALUES\n        ('staff', NEW.withheld AND NOT NEW.note, OLD.withheld AND NOT OLD.note),\n        ('disabled', NOT NEW.enabled, NOT OLD.enabled)\n    ) AS kinds (kind, hidden, was_hidden) LOOP\n        IF change.hidden THEN\n            \n        INSERT INTO knowledge_restriction (source_id, key, kind, title, content, fingerprint, state)\n        VALUES (parent.source_id, parent.key, change.kind, NEW.title, NEW.content, NEW.fingerprint,\n                'present')\n        ON CONFLICT (source_id, key, kind, fingerprint) DO UPDATE SET state = 'present';\n    \n            IF NOT change.was_hidden THEN \n        INSERT INTO knowledge_restriction (source_id, key, kind, title, content, fingerprint, state)\n        VALUES (parent.source_id, parent.key, change.kind, OLD.title, OLD.content, OLD.fingerprint,\n                'present')\n        ON CONFLICT (source_id, key, kind, fingerprint) DO UPDATE SET state = 'present';\n    \n            END IF;\n        ELSIF change.was_hidden THEN\n            \n        DELETE FROM knowledge_restriction\n        WHERE (source_id, key, kind) = (parent.source_id, parent.key, change.kind)\n          AND fingerprint = NEW.fingerprint;\n    \n            UPDATE knowledge_restriction SET state = 'settled' WHERE state = 'missing'\n            AND (source_id, key, kind) = (parent.source_id, parent.key, change.kind);\n        END IF;\n    END LOOP;\n    RETURN NULL;\n",
                    hash="84390134756132b7ff94d410e1af962fc7652bf3",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="INSERT",
                    pgid="pgtrigger_restrict_new_fragment_d5671",
                    table="ai_knowledge",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fragment",
            trigger=pgtrigger.compiler.Trigger(
                name="restrict_fragment",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."content" IS DISTINCT FROM (NEW."content") OR OLD."enabled" IS DISTINCT FROM (NEW."enabled") OR OLD."title" IS DISTINCT FROM (NEW."title") OR OLD."withheld" IS DISTINCT FROM (NEW."withheld"))',
                    declare="DECLARE parent record; change record;",
                    func="\n    SELECT source_id, key INTO parent FROM knowledge_document WHERE id = NEW.document_id;\n    IF parent.source_id IS NULL THEN RETURN NULL; END IF;\n    FOR change IN SELECT * FROM (VALUES\n        ('staff', NEW.withheld AND NOT NEW.note, OLD.withheld AND NOT OLD.note),\n        ('disabled', NOT NEW.enabled, NOT OLD.enabled)\n    ) AS kinds (kind, hidden, was_hidden) LOOP\n        IF change.hidden THEN\n            \n        INSERT INTO knowledge_restriction (source_id, key, kind, title, content, fingerprint, state)\n        VALUES (parent.source_id, parent.key, change.kind, NEW.title, NEW.content, NEW.fingerprint,\n                'present')\n        ON CONFLICT (source_id, key, kind, fingerprint) DO UPDATE SET state = 'present';\n    \n            IF NOT change.was_hidden THEN \n        INSERT INTO knowledge_restriction (source_id, key, kind, title, content, fingerprint, state)\n        VALUES (parent.source_id, parent.key, change.kind, OLD.title, OLD.content, OLD.fingerprint,\n                'present')\n        ON CONFLICT (source_id, key, kind, fingerprint) DO UPDATE SET state = 'present';\n    \n            END IF;\n        ELSIF change.was_hidden THEN\n            \n        DELETE FROM knowledge_restriction\n        WHERE (source_id, key, kind) = (parent.source_id, parent.key, change.kind)\n          AND fingerprint = NEW.fingerprint;\n    \n            UPDATE knowledge_restriction SET state = 'settled' WHERE state = 'missing'\n            AND (source_id, key, kind) = (parent.source_id, parent.key, change.kind);\n        END IF;\n    END LOOP;\n    RETURN NULL;\n",
                    hash="47c2e25564cf0c694ad63fe3ce15d2008a6486fd",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="UPDATE",
                    pgid="pgtrigger_restrict_fragment_71ef4",
                    table="ai_knowledge",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fragment",
            trigger=pgtrigger.compiler.Trigger(
                name="reworded",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."content" IS DISTINCT FROM (NEW."content") OR OLD."title" IS DISTINCT FROM (NEW."title"))',
                    func="\n            UPDATE knowledge_document SET edited = true WHERE id = NEW.document_id AND NOT edited;\n            RETURN NULL;\n        ",
                    hash="ea0ba75900cb5e9ce0671bd7b76f417f380e92e1",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation='UPDATE OF "title", "content"',
                    pgid="pgtrigger_reworded_7ece1",
                    table="ai_knowledge",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fragment",
            trigger=pgtrigger.compiler.Trigger(
                name="deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            UPDATE knowledge_document SET digest = ''\n            WHERE id IN (SELECT document_id FROM gone) AND NOT edited;\n            RETURN NULL;\n        ",
                    hash="b603ace9e0bee8c04885c493d1055398073454b4",
                    ignore_func_name="_pgtrigger_should_ignore",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_deleted_921f9",
                    referencing="REFERENCING OLD TABLE AS gone ",
                    table="ai_knowledge",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fragment",
            trigger=pgtrigger.compiler.Trigger(
                name="emptied",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="UPDATE knowledge_document SET digest = ''; RETURN NULL;",
                    hash="b07330282b3561acb73ca4b03f1ed019d7b0cd2e",
                    ignore_func_name="_pgtrigger_should_ignore",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_emptied_7b1c5",
                    table="ai_knowledge",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fragment",
            trigger=pgtrigger.compiler.Trigger(
                name="note_texts",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n        INSERT INTO knowledge_change (transaction, texts) VALUES (txid_current(), True)\n        ON CONFLICT DO NOTHING;\n        RETURN NULL;\n    ",
                    hash="d522f9e0b1f40409ce08c54212597f49890b5241",
                    ignore_func_name="_pgtrigger_should_ignore",
                    level="STATEMENT",
                    operation='INSERT OR DELETE OR TRUNCATE OR UPDATE OF "id", "title", "content", "audience", "enabled", "document_id"',
                    pgid="pgtrigger_note_texts_9e135",
                    table="ai_knowledge",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fragment",
            trigger=pgtrigger.compiler.Trigger(
                name="note_other",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n        INSERT INTO knowledge_change (transaction, texts) VALUES (txid_current(), False)\n        ON CONFLICT DO NOTHING;\n        RETURN NULL;\n    ",
                    hash="94c2f502e63832821b0ee9a3567fc25f197acf10",
                    ignore_func_name="_pgtrigger_should_ignore",
                    level="STATEMENT",
                    operation='UPDATE OF "embedding", "url", "page"',
                    pgid="pgtrigger_note_other_ceebb",
                    table="ai_knowledge",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="change",
            trigger=pgtrigger.compiler.Trigger(
                name="bump_version",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    constraint="CONSTRAINT",
                    declare="DECLARE fresh bigint := extract(epoch FROM clock_timestamp()) * 1000;",
                    func="\n            INSERT INTO knowledge_version AS version (id, number, texts) VALUES (1, fresh, fresh)\n            ON CONFLICT (id) DO UPDATE\n            SET number = version.number + 1, texts = version.texts + NEW.texts::int;\n            DELETE FROM knowledge_change WHERE (transaction, texts) = (NEW.transaction, NEW.texts);\n            RETURN NULL;\n        ",
                    hash="328dd51ee647ae10832a37a85cf3251c382f3b2f",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="INSERT",
                    pgid="pgtrigger_bump_version_71ea6",
                    table="knowledge_change",
                    timing="DEFERRABLE INITIALLY DEFERRED",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(
                fields=("kind", "address"), name="knowledge_source_once"
            ),
        ),
        migrations.AddField(
            model_name="restriction",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="knowledge.source"
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="source",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="documents",
                to="knowledge.source",
            ),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                fields=("source", "key"), name="knowledge_document_once"
            ),
        ),
        migrations.AddField(
            model_name="trace",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="knowledge.source"
            ),
        ),
        migrations.AddIndex(
            model_name="restriction",
            index=models.Index(
                condition=models.Q(("state", "missing")),
                fields=["source", "key"],
                name="knowledge_restriction_missing",
            ),
        ),
        migrations.AddConstraint(
            model_name="restriction",
            constraint=models.UniqueConstraint(
                fields=("source", "key", "kind", "fingerprint"), name="knowledge_restriction_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="trace",
            constraint=models.UniqueConstraint(
                fields=("source", "key"), name="knowledge_trace_once"
            ),
        ),
    ]
