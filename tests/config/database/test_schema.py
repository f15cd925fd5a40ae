"""Taking turns to migrate."""

from types import SimpleNamespace

from config.database import schema


def test_a_process_says_once_that_it_waits_for_another(db, monkeypatch, capsys):
    pauses = iter(range(99, -1, -1))

    def sleep(seconds):
        if not next(pauses, 0):
            other.close()

    monkeypatch.setattr(schema, "time", SimpleNamespace(sleep=sleep))
    with schema.connect() as other:
        other.execute("SELECT pg_advisory_lock(%s)", [schema.LOCK])
        with schema.exclusively():
            assert capsys.readouterr().err.count("Waiting for another process") == 1
