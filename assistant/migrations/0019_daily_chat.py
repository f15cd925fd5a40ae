"""Answers that outlive their connection, and the words by which staff find a conversation."""

import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

# The words that the trigger below would give, for less work: each text is folded once, spaces are
# not replaced by spaces, and only Arabic and Chinese take the further steps.
FILL = r"""
INSERT INTO assistant_wording (turn_id, owner, words)
SELECT id, user_id, array_to_tsvector(ARRAY(
    SELECT left(word, 40) FROM unnest(array_remove(string_to_array(
        CASE WHEN plain !~ '[\u0644\u3040-\u9fff]' THEN plain ELSE regexp_replace(
            plain || regexp_replace(
                regexp_replace(plain, ' (?:[\u0648\u0641\u0628\u0643]?\u0627\u0644|\u0644\u0644)', ' ', 'g'),
                '[\u3040-\u9fff]([\u3040-\u9fff]*)', ' \1', 'g'),
            '[\u3040-\u9fff][\u3040-\u9fff]?', ' \& ', 'g')
        END, ' '), '')) word
))
FROM (
    SELECT turn.id, user_id, regexp_replace(
        regexp_replace(
            lower(normalize(' ' || left(question || ' ' || reply, 50000), NFKD)),
            '[\u0300-\u036f\u0640\u064b-\u065f\u0670]', '', 'g'),
        '[\u0001-\u001f!-/:-@\u005b-`\u007b-\u00bf\u060c\u061b\u061f\u06d4\u2000-\u2bff\u3000-\u303f\ufe00-\ufe0f\U0001f000-\U0001faff]+',
        ' ', 'g') AS plain
    FROM assistant_turn turn JOIN assistant_conversation c ON c.id = conversation_id
    WHERE user_id IS NOT NULL OFFSET 0
) folded
"""


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0018_waits"),
    ]

    operations = [
        migrations.CreateModel(
            name="Wording",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="assistant.turn",
                    ),
                ),
                ("owner", models.BigIntegerField()),
                ("words", django.contrib.postgres.search.SearchVectorField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="conversation",
            name="words",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Func(
                    output_field=django.contrib.postgres.search.SearchVectorField(),
                    template="array_to_tsvector(array_remove(string_to_array(regexp_replace(regexp_replace(regexp_replace(lower(normalize(' ' || title, NFKD)), '[\\u0300-\\u036f\\u0640\\u064b-\\u065f\\u0670]', '', 'g'), '[\\u0001-/:-@\\u005b-`\\u007b-\\u00bf\\u060c\\u061b\\u061f\\u06d4\\u2000-\\u2bff\\u3000-\\u303f\\ufe00-\\ufe0f\\U0001f000-\\U0001faff]+', ' ', 'g') || regexp_replace(regexp_replace(regexp_replace(regexp_replace(lower(normalize(' ' || title, NFKD)), '[\\u0300-\\u036f\\u0640\\u064b-\\u065f\\u0670]', '', 'g'), '[\\u0001-/:-@\\u005b-`\\u007b-\\u00bf\\u060c\\u061b\\u061f\\u06d4\\u2000-\\u2bff\\u3000-\\u303f\\ufe00-\\ufe0f\\U0001f000-\\U0001faff]+', ' ', 'g'), ' (?:[\\u0648\\u0641\\u0628\\u0643]?\\u0627\\u0644|\\u0644\\u0644)', ' ', 'g'), '[\\u3040-\\u9fff]([\\u3040-\\u9fff]*)', ' \\1', 'g'), '[\\u3040-\\u9fff][\\u3040-\\u9fff]?', ' \\& ', 'g'), ' '), ''))",
                ),
                output_field=django.contrib.postgres.search.SearchVectorField(),
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="kept_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="turn",
            name="so_far",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="turn",
            name="stop_asked",
            field=models.BooleanField(db_default=False, default=False),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="turn",
            trigger=pgtrigger.compiler.Trigger(
                name="keep_words",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n    INSERT INTO assistant_wording (turn_id, owner, words)\n    SELECT NEW.id, user_id, array_to_tsvector(ARRAY(\n        SELECT left(word, 40)\n        FROM unnest(array_remove(string_to_array(regexp_replace(regexp_replace(regexp_replace(lower(normalize(' ' || left(NEW.question || ' ' || NEW.reply, 50000), NFKD)), '[\\u0300-\\u036f\\u0640\\u064b-\\u065f\\u0670]', '', 'g'), '[\\u0001-/:-@\\u005b-`\\u007b-\\u00bf\\u060c\\u061b\\u061f\\u06d4\\u2000-\\u2bff\\u3000-\\u303f\\ufe00-\\ufe0f\\U0001f000-\\U0001faff]+', ' ', 'g') || regexp_replace(regexp_replace(regexp_replace(regexp_replace(lower(normalize(' ' || left(NEW.question || ' ' || NEW.reply, 50000), NFKD)), '[\\u0300-\\u036f\\u0640\\u064b-\\u065f\\u0670]', '', 'g'), '[\\u0001-/:-@\\u005b-`\\u007b-\\u00bf\\u060c\\u061b\\u061f\\u06d4\\u2000-\\u2bff\\u3000-\\u303f\\ufe00-\\ufe0f\\U0001f000-\\U0001faff]+', ' ', 'g'), ' (?:[\\u0648\\u0641\\u0628\\u0643]?\\u0627\\u0644|\\u0644\\u0644)', ' ', 'g'), '[\\u3040-\\u9fff]([\\u3040-\\u9fff]*)', ' \\1', 'g'), '[\\u3040-\\u9fff][\\u3040-\\u9fff]?', ' \\& ', 'g'), ' '), '')) word\n    ))\n    FROM assistant_conversation WHERE id = NEW.conversation_id AND user_id IS NOT NULL\n    ON CONFLICT (turn_id) DO UPDATE SET words = excluded.words;\n    RETURN NULL;\n",
                    hash="cc441df17d37bb671a6b02ec3aaaa624949fdf5b",
                    ignore_func_name="_pgtrigger_should_ignore",
                    operation='INSERT OR UPDATE OF "question", "reply"',
                    pgid="pgtrigger_keep_words_9d7f3",
                    table="assistant_turn",
                    when="AFTER",
                ),
            ),
        ),
        migrations.RunSQL([FILL], migrations.RunSQL.noop),  # before the indexes, which is quicker
        migrations.AddIndex(
            model_name="wording",
            index=models.Index(fields=["owner", "turn"], name="own_wordings"),
        ),
        migrations.AddIndex(
            model_name="wording",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["words"], gin_pending_list_limit=256, name="wording_words"
            ),
        ),
    ]
