"""Importing a folder, and importing it again."""

import json
import os
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from psycopg import DataError

from knowledge.models import Document, Fragment, Source
from knowledge.sources.folders import import_paths
from tests.knowledge.corpus import ask
from tests.knowledge.importing.files import SCAN, pdf

GUIDE = "# Guide\n## Leave\nTen days of leave.\n## Pay\nPaid monthly."


@pytest.fixture(autouse=True)
def _in_an_empty_folder(db, settings, request, tmp_path, monkeypatch):
    settings.PARLOIR_EMBEDDER = "gemini" if "standin" in request.fixturenames else "none"
    monkeypatch.chdir(tmp_path)


def write(name, content=GUIDE):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def run(*args):
    call_command("knowledge_import", *map(str, args), stdout=(output := StringIO()))
    return output.getvalue()


def texts(**filters):
    fragments = Fragment.objects.filter(**filters).order_by("document", "position")
    return list(fragments.values_list("content", flat=True))


def names():
    return sorted(os.path.relpath(document.key) for document in Document.objects.all())


def test_imported_file_is_found_by_staff_and_not_by_visitors():
    assert "1 added" in run(write("guide.md"))
    assert ask("days of leave", "staff").passages[0].title == "Guide › Leave"
    assert not ask("days of leave", "public").passages


def test_every_way_to_reach_a_file_is_one_document():
    path = write("docs/hr/guide.md")
    Path("link").symlink_to("docs")
    for way in (path, path.resolve(), "docs", "docs/hr/..", ".", "link/hr/guide.md"):
        run(way)
    assert names() == ["docs/hr/guide.md"]


def test_files_of_one_name_in_two_folders_are_two_documents():
    run(write("hr/faq.md", "Leave"))
    run(write("it/faq.md", "Laptops"))
    assert texts() == ["Leave", "Laptops"]


def test_folder_is_read_without_its_hidden_files_and_office_locks():
    for name in (".git/a.md", ".draft.md", "~$guide.docx", "logo.png", "GUIDE.MD"):
        write(f"docs/{name}")
    assert "1 added, 1 skipped" in run("docs")
    assert names() == ["docs/GUIDE.MD"]


def test_file_name_that_is_not_unicode_is_imported_and_not_pruned():
    write(os.fsdecode(b"docs/caf\xe9.md"), "Coffee")
    run("docs", "--prune")
    assert texts() == ["Coffee"]


def test_refused_files_are_named_with_their_cause_while_the_others_go_in(capsys):
    write("docs/a lock.pdf", pdf(["Pay"], encrypt="secret"))
    write("docs/guide.PDF", pdf(["Cover"], ["Ten days"]))
    os.truncate(write("docs/big.txt"), 26 * 1024 * 1024)
    with pytest.raises(CommandError, match="3 refused"):
        run("docs", "missing.md")
    locked, big, missing = capsys.readouterr().err.splitlines()
    assert "a lock.pdf: The PDF is encrypted" in locked
    assert "big.txt: The file is too large" in big
    assert "missing.md: No such file" in missing
    assert texts(page=2) == ["Ten days"]


def test_file_with_no_text_is_skipped_in_a_folder_and_refused_when_named():
    write("docs/empty.md", " ")
    write("docs/scan.pdf", pdf([SCAN]))
    assert "empty.md: The file holds no text" in (report := run("docs"))
    assert "scan.pdf: The file has no text: it looks scanned" in report
    with pytest.raises(CommandError, match="1 refused"):
        run("docs/empty.md")


def test_document_is_dated_as_its_file():
    os.utime(write("guide.md"), (0, 1_600_000_000))
    run("guide.md")
    assert str(Document.objects.get().date) == "2020-09-13"


def test_each_file_has_one_outcome_in_order_however_far_reading_runs_ahead(monkeypatch):
    monkeypatch.setattr("knowledge.importing.batch.LOT_FILES", 3)

    def outcomes():
        found = import_paths(Source.built_in("folder"), [Path("docs"), paths[9]], prune=True)
        return [(Path(each.key).stem, each.status) for each in found]

    paths = [write(f"docs/{n}.md", f"Text {n}") for n in range(10, 30)]
    assert outcomes() == [(path.stem, "added") for path in paths]
    assert texts() == [f"Text {path.stem}" for path in paths]
    paths[0].unlink()
    write(paths[1], "New")
    write(paths[2], bytes(range(256)))
    *first, last = outcomes()
    assert [status for _, status in first] == ["replaced", "refused", *["unchanged"] * 17]
    assert last == ("10", "removed")


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_bar_is_drawn_only_on_a_terminal(terminal, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    run(write("guide.md"))
    assert ("1/1" in capsys.readouterr().err) == terminal


def test_importing_again_embeds_only_what_changed(standin):
    assert "2 indexed" in run(write("guide.md"))
    standin.embed_requests.clear()
    assert "1 unchanged" in run("guide.md")
    assert "3 indexed" in run(write("guide.md", GUIDE.replace("## Pay", "## IT\nVPN.\n## Pay")))
    [request] = standin.embed_requests
    assert "VPN." in json.dumps(request) and "Ten days" not in json.dumps(request)
    assert texts() == ["Ten days of leave.", "VPN.", "Paid monthly."]


@pytest.mark.parametrize("order", ["cba", "aab", "xaybzc", "b"])
def test_fragments_follow_the_order_of_the_new_file(order):
    for letters in ("abc", order):
        run(write("a.jsonl", "\n".join(json.dumps({"content": letter}) for letter in letters)))
    assert texts() == list(order)


def test_failure_half_way_leaves_the_old_document_whole(monkeypatch):
    run(write("guide.md"))
    monkeypatch.setattr("knowledge.importing.fragments.INSERT", "SELECT 1 / 0")
    with pytest.raises(DataError):
        run(write("guide.md", "# Other\nNew text"))
    assert texts(document__title="Guide") == ["Ten days of leave.", "Paid monthly."]


def test_audience_is_kept_unless_it_is_given():
    run(write("guide.md", "First"), "--audience=public")
    run(write("guide.md", "Second"))
    assert texts(audience="public") == ["Second"]
    run("guide.md", "--audience=staff")
    assert texts(audience="staff") == ["Second"]


@pytest.mark.parametrize("hidden", [{"audience": "staff"}, {"enabled": False}])
def test_fragment_hidden_in_admin_stays_hidden_when_the_file_rewords_it(hidden):
    run(write("guide.md"), "--audience=public")
    Fragment.objects.filter(title="Guide › Pay").update(**hidden)
    run(write("guide.md", GUIDE.replace("monthly", "weekly")), "--overwrite")
    assert texts(**hidden) == ["Paid weekly."]


def test_edit_made_in_admin_is_overwritten_only_when_told():
    run(write("guide.md", "First"))
    Fragment.objects.update(content="Edited")
    Document.objects.update(edited=True)
    assert "edited in admin" in run(write("guide.md", "Second"))
    assert texts() == ["Edited"]
    run("guide.md", "--overwrite")
    assert texts(document__edited=False) == ["Second"]


def test_prune_removes_only_documents_under_its_paths_whose_file_is_gone():
    paths = [write(f"{name}.md") for name in ("hr/gone", "hr/edited", "hr2/gone", "hr/.here")]
    run(*paths)
    Document.objects.filter(key__endswith="edited.md").update(edited=True)
    for path in paths[:3]:
        path.unlink()
    assert "removed" not in run("hr")
    assert "1 removed" in run("hr", "--prune")
    assert names() == ["hr/.here.md", "hr/edited.md", "hr2/gone.md"]
    run("hr2/gone.md", "hr", "--prune", "--overwrite")
    assert names() == ["hr/.here.md"]


def test_prune_spares_the_documents_of_a_folder_that_is_not_there():
    run(write("share/guide.md"))
    Path("share").rename("unmounted")
    with pytest.raises(CommandError):
        run("share", "--prune")
    assert names() == ["share/guide.md"]


@pytest.mark.parametrize(
    ("gone", "paths"),
    [
        ("share/**/*.md", ["share"]),
        ("share/**/[a-e].md", ["share"]),
        ("share/drive/*.md", ["share"]),
        ("share/drive/*.md", ["share/drive/a.md", "share/drive/b.md"]),
    ],
)
def test_prune_of_most_of_a_folder_or_of_an_empty_one_must_be_forced(gone, paths, capsys):
    for name in ("drive/a", "drive/b", "c", "d", "e", "f"):
        write(f"share/{name}.md")
    run("share")
    lost = [path.unlink() for path in list(Path().glob(gone))]
    with pytest.raises(CommandError, match="1 refused"):
        run(*paths, "--prune")
    assert "may be unmounted" in capsys.readouterr().err
    assert len(names()) == 6
    assert f"{len(lost)} removed" in run(*paths, "--prune", "--force")


def test_real_corpus_imports_row_for_row_and_answers_its_questions(shared):
    folder = shared / "retrieval/piaf-fr"
    rows, queries = (
        [json.loads(line) for line in (folder / f"{name}.jsonl").read_text().splitlines()]
        for name in ("corpus", "queries")
    )
    run(folder / "corpus.jsonl")
    ids = dict(zip(texts(), (row["id"] for row in rows), strict=True))
    hits = [
        any(
            id in query["relevant"] and text in passage.content
            for passage in ask(query["text"]).passages[:4]
            for text, id in ids.items()
        )
        for query in queries
        if query["relevant"]
    ]
    assert sum(hits) > 0.85 * len(hits)


@pytest.mark.parametrize(
    "sql", ["DELETE FROM ai_knowledge WHERE title LIKE '%Pay'", "TRUNCATE ai_knowledge"]
)
def test_fragments_deleted_by_sql_come_back_with_their_file(sql):
    run(write("guide.md"))
    connection.check_constraints()  # TRUNCATE refuses a table with checks still deferred
    connection.cursor().execute(sql)
    assert "1 replaced" in run("guide.md") and "1 unchanged" in run("guide.md")
    assert texts() == ["Ten days of leave.", "Paid monthly."]


def test_fragment_reworded_by_sql_is_not_overwritten():
    run(write("guide.md", "Ten days"))
    Fragment.objects.update(content="Twelve days")
    assert "1 kept" in run(write("guide.md", "Eleven days"))
    assert texts() == ["Twelve days"]
