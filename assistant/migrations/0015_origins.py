"""What each answer drew on. An old one is traced by the titles and texts of its passages."""

from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models

# Without MATERIALIZED, PostgreSQL may go through all of the knowledge once for each turn.
TRACE = """
WITH clues AS MATERIALIZED (
    SELECT id, md5(clue #>> '{}') AS clue FROM assistant_turn, LATERAL (
        SELECT jsonb_path_query(sources, '$[*].content')
        UNION SELECT jsonb_path_query(steps, '$[*] ? (@.tool == "search_knowledge").result.passages[*].title')
    ) AS found (clue)
), known AS MATERIALIZED (
    SELECT DISTINCT coalesce(document_id, -id) AS origin, md5(text) AS clue
    FROM ai_knowledge, unnest(ARRAY[content, title, title || ', page ' || page]) AS text WHERE text <> ''
), traced AS MATERIALIZED (
    SELECT id, array_agg(DISTINCT origin) AS origins FROM clues JOIN known USING (clue) GROUP BY id
), inherited AS MATERIALIZED (
    SELECT later.id, array_agg(DISTINCT origin) AS origins
    FROM traced JOIN assistant_turn AS turn USING (id), unnest(traced.origins) AS origin, assistant_turn AS later
    WHERE later.conversation_id = turn.conversation_id AND later.id >= turn.id AND later.status <> 'person'
    GROUP BY later.id
)
UPDATE assistant_turn SET origins = inherited.origins FROM inherited WHERE assistant_turn.id = inherited.id;
UPDATE assistant_toolcall SET origins = turn.origins FROM assistant_turn AS turn
WHERE turn.id = turn_id AND turn.origins <> '{}';
"""


class Migration(migrations.Migration):
    dependencies = [("assistant", "0014_assistants"), ("knowledge", "0008_collections")]
    operations = [
        migrations.AddField(
            "toolcall", "origins", ArrayField(models.BigIntegerField(), db_default=[], default=list)
        ),
        migrations.AddField(
            "turn", "origins", ArrayField(models.BigIntegerField(), db_default=[], default=list)
        ),
        migrations.RunSQL([TRACE, "SET CONSTRAINTS ALL IMMEDIATE"], migrations.RunSQL.noop),
    ]
