"""Every cell of every table that the release had, before the upgrade and after it."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass

TABLES = """
SELECT relname, array_agg(attname::text ORDER BY attnum),
    array_agg(attname::text ORDER BY attnum) FILTER (WHERE attnum = ANY (conkey))
FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
    LEFT JOIN pg_constraint ON conrelid = pg_class.oid AND contype = 'p'
WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace GROUP BY 1
"""
# Where the release's data is now.
MOVED = {
    "django_session": "assistant_session",
    "assistant_widget.id": "assistant_id",
    "hr_balance.conges_payes": "trim_scale(conges_payes)",
    "hr_balance.rtt": "trim_scale(rtt)",
    "knowledge_document.source": """(
        SELECT CASE kind WHEN 'upload' THEN 'upload:/' WHEN 'demo' THEN 'demo:' ELSE '' END
        FROM knowledge_source s WHERE s.id = source_id) || key""",
}
# What the upgrade means to change. `steps` and `paused` are checked by their meaning instead.
REWRITTEN = {
    "assistant_turn.steps": "uncited passages lose their text, and declined calls say so",
    "assistant_turn.paused": "waiting cards are stored in no provider's format",
    "auth_permission.name": "permissions are reworded",
    "knowledge_version.number": "the search index is told of a change",
}


@dataclass
class Table:
    columns: list[str]
    key: list[str]
    rows: dict[str, list[int | None]]


def read(database):
    return {
        name: Table(columns, key or columns, _rows(database, name, columns, key or columns, {}))
        for name, columns, key in database.execute(TABLES).fetchall()
    }


def _rows(database, table, columns, key, moved):
    cell = {name: moved.get(f"{table}.{name}", f'"{name}"') for name in columns}
    hashes = ", ".join(f"hashtextextended(({cell[name]})::text, 0)" for name in columns)
    keys = ", ".join(cell[name] for name in key)
    query = f"SELECT ROW({keys})::text, ARRAY[{hashes}] FROM {moved.get(table, table)}"
    return dict(database.execute(query, binary=True))


def differences(before, database):
    """How many rows are gone from each table, and how many cells differ in each column."""
    found = Counter()
    for name, old in before.items():
        new = _rows(database, name, old.columns, old.key, MOVED)
        for key, cells in old.rows.items():
            if key not in new:
                found[name] += 1
            elif cells != new[key]:
                pairs = zip(old.columns, cells, new[key], strict=True)
                found.update(f"{name}.{column}" for column, was, now in pairs if was != now)
    return found


def steps(database):
    """A hash of each turn's steps, without what the upgrade means to erase or to add."""
    found = {}
    query = "SELECT id, steps, jsonb_path_query_array(sources, '$[*].n') FROM assistant_turn"
    for turn, taken, cited in database.cursor().stream(query):
        for step in taken:
            if step["result"] in ({"outcome": "declined"}, {"outcome": "expired"}):
                step["result"] = None
            elif step["tool"] == "search_knowledge" and step["ok"]:
                passages = step["result"]["passages"]
                passages[:] = [p if p["n"] in cited else [p["n"], p["title"]] for p in passages]
        found[turn] = hash(json.dumps(taken, sort_keys=True))
    return found


def files(home):
    kept = [path for path in home.iterdir() if path.is_file() and path.stat().st_size]
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in kept}
