"""Calls whose end was not seen, and stored turns without the text of passages left uncited."""

from typing import Any

from django.db import migrations, models

FORGET_UNCITED = """
UPDATE assistant_turn SET steps = (
    SELECT jsonb_agg(
        CASE WHEN step @? '$ ? (@.tool == "search_knowledge").result.passages[*]'
        THEN jsonb_set(step, '{result,passages}', (
            SELECT jsonb_agg(
                CASE WHEN sources @> jsonb_build_array(jsonb_build_object('n', passage -> 'n'))
                THEN passage
                ELSE jsonb_build_object('n', passage -> 'n', 'title', coalesce(passage ->> 'title', ''))
                END ORDER BY rank)
            FROM jsonb_array_elements(step #> '{result,passages}') WITH ORDINALITY p (passage, rank)
        ))
        ELSE step END ORDER BY place)
    FROM jsonb_array_elements(steps) WITH ORDINALITY s (step, place)
)
WHERE steps @? '$[*] ? (@.tool == "search_knowledge").result.passages[*]'
"""


def label_steps(apps: Any, schema_editor: Any) -> None:
    """The step of a call that never ran says why, and no longer passes for a failure."""
    calls = apps.get_model("assistant", "ToolCall").objects.exclude(turn=None)
    for call in calls.filter(outcome__in=["declined", "expired"]).iterator():
        unlabelled = {"tool": call.tool, "args": call.args, "ok": False, "result": None}
        if unlabelled in (steps := call.turn.steps):
            steps[steps.index(unlabelled)]["result"] = {"outcome": call.outcome}
            call.turn.save(update_fields=["steps"])


class Migration(migrations.Migration):
    dependencies = [("assistant", "0007_accounts")]
    operations = [
        migrations.AddField(
            "toolcall", "idempotency_key", models.UUIDField(editable=False, null=True)
        ),
        migrations.AlterField(
            "toolcall",
            "outcome",
            models.CharField(
                choices=[
                    ("ok", "Done"),
                    ("failed", "Failed"),
                    ("unknown", "Outcome unknown"),
                    ("pending", "Waiting for confirmation"),
                    ("declined", "Declined"),
                    ("expired", "Expired"),
                ],
                max_length=10,
                verbose_name="outcome",
            ),
        ),
        # Nothing that a digest holds changes here, so they need not all be made again.
        migrations.RunSQL("ALTER TABLE assistant_turn DISABLE TRIGGER digest_updated"),
        migrations.RunSQL(FORGET_UNCITED),
        migrations.RunPython(label_steps),
        migrations.RunSQL("SET CONSTRAINTS ALL IMMEDIATE"),
        migrations.RunSQL("ALTER TABLE assistant_turn ENABLE TRIGGER digest_updated"),
    ]
