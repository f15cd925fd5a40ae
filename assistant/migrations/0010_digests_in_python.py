"""Python writes the digests, and triggers only count them."""

import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations

DROP = """
DROP FUNCTION assistant_digest_turns CASCADE;  -- with its three triggers
DROP FUNCTION assistant_digest_of, assistant_is_small_talk, assistant_normalise, assistant_fold;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0009_neutral_pauses"),
    ]

    operations = [
        migrations.RunSQL(DROP),
        pgtrigger.migrations.AddTrigger(
            model_name="digest",
            trigger=pgtrigger.compiler.Trigger(
                name="count_written",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n    INSERT INTO assistant_tally AS t (quarter, staff, questions, sourced, degraded, liked, disliked)\n    SELECT date_bin('15 minutes', created_at, 'epoch'), staff, sum(sign),\n        sum(sign * sourced::int), sum(sign * degraded::int),\n        sum(sign * (rating > 0 IS TRUE)::int), sum(sign * (rating < 0 IS TRUE)::int)\n    FROM (SELECT 1 AS sign, NEW.* UNION ALL SELECT -1, OLD.* WHERE TG_OP = 'UPDATE') changes GROUP BY 1, 2\n    ON CONFLICT (quarter, staff) DO UPDATE SET questions = t.questions + excluded.questions,\n        sourced = t.sourced + excluded.sourced, degraded = t.degraded + excluded.degraded,\n        liked = t.liked + excluded.liked, disliked = t.disliked + excluded.disliked;\n\n    INSERT INTO assistant_gap AS g (id, staff, asked, disliked, last_at)\n    SELECT gap_id, staff, sum(sign), sum(sign * (rating < 0 IS TRUE)::int),\n        coalesce(max(created_at) FILTER (WHERE sign > 0), 'epoch')\n    FROM (SELECT 1 AS sign, NEW.* UNION ALL SELECT -1, OLD.* WHERE TG_OP = 'UPDATE') changes WHERE gap_id IS NOT NULL GROUP BY 1, 2 ORDER BY 1\n    ON CONFLICT (id) DO UPDATE SET asked = g.asked + excluded.asked,\n        disliked = g.disliked + excluded.disliked, last_at = greatest(g.last_at, excluded.last_at),\n        state = CASE WHEN g.state = 'answered' AND excluded.last_at > g.closed_at\n            THEN 'open' ELSE g.state END;\nIF OLD.gap_id IS NOT NULL THEN EXECUTE 'DELETE FROM assistant_gap WHERE id = ANY ($1) AND asked <= 0' USING ARRAY[OLD.gap_id]; END IF; RETURN NULL;",
                    hash="b2824031a5196e4d7af78c3a0039d9eecd75aac5",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation="INSERT OR UPDATE",
                    pgid="pgtrigger_count_written_adb81",
                    table="assistant_digest",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="digest",
            trigger=pgtrigger.compiler.Trigger(
                name="count_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n    INSERT INTO assistant_gap AS g (id, staff, asked, disliked, last_at)\n    SELECT gap_id, staff, sum(sign), sum(sign * (rating < 0 IS TRUE)::int),\n        coalesce(max(created_at) FILTER (WHERE sign > 0), 'epoch')\n    FROM (SELECT -1 AS sign, * FROM gone) changes WHERE gap_id IS NOT NULL GROUP BY 1, 2 ORDER BY 1\n    ON CONFLICT (id) DO UPDATE SET asked = g.asked + excluded.asked,\n        disliked = g.disliked + excluded.disliked, last_at = greatest(g.last_at, excluded.last_at),\n        state = CASE WHEN g.state = 'answered' AND excluded.last_at > g.closed_at\n            THEN 'open' ELSE g.state END;\nEXECUTE 'DELETE FROM assistant_gap WHERE id = ANY ($1) AND asked <= 0' USING ARRAY(SELECT gap_id FROM gone WHERE gap_id IS NOT NULL); RETURN NULL;",
                    hash="92ca4fdee77a827ef63f32229d12ed7c931e679e",
                    ignore_func_name="_pgtrigger_should_ignore",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_count_deleted_9c23d",
                    referencing="REFERENCING OLD TABLE AS gone ",
                    table="assistant_digest",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="turn",
            trigger=pgtrigger.compiler.Trigger(
                name="delete_digests",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="EXECUTE 'DELETE FROM assistant_digest WHERE turn_id = ANY ($1)' USING ARRAY(SELECT id FROM gone); RETURN NULL;",
                    hash="57e2821b445fe2047d3a73df366892627c027f19",
                    ignore_func_name="_pgtrigger_should_ignore",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_delete_digests_36ac8",
                    referencing="REFERENCING OLD TABLE AS gone ",
                    table="assistant_turn",
                    when="AFTER",
                ),
            ),
        ),
    ]
