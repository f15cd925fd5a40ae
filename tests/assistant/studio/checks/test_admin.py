"""Making, importing and exporting checks in admin."""

import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from assistant.models import Check, Conversation, Turn
from knowledge.models import Document
from tests.assistant.studio.checks.conftest import CHECKS, words


def upload(client, data):
    file = SimpleUploadedFile("checks", data.encode() if isinstance(data, str) else data)
    return words(client.post(f"{CHECKS}import/", {"file": file}, follow=True))


def turn_of(user, **fields):
    conversation = Conversation.objects.create(user=user, lang="fr")
    sources = [{"n": 1, "title": "Bonus", "content": "9137"}]
    return Turn.objects.create(
        conversation=conversation, question="How much?", sources=sources, **fields
    )


def make(client, turn):
    return client.post(f"{CHECKS}make/{turn.pk}/")


def test_getting_started_leads_to_checks_and_the_menu_lists_them_once_there_is_one(editor):
    assert CHECKS in editor.get("/admin/").text
    assert CHECKS not in editor.get("/admin/assistant/").text
    editor.post(f"{CHECKS}add/", {"question": "Open?", "asker": "visitor"})
    assert CHECKS in editor.get("/admin/assistant/").text


def test_a_check_made_from_a_question_goes_with_it_until_it_is_saved(editor):
    turn = turn_of(None)
    page = editor.get(f"/admin/assistant/conversation/{turn.conversation_id}/change/")
    assert f"{CHECKS}make/{turn.pk}/" in page.text
    assert make(editor, turn).url == make(editor, turn).url
    assert list(Check.objects.values_list("asker", "lang", "source")) == [
        ("visitor", "fr", "Bonus")
    ]
    turn.conversation.delete()
    assert not Check.objects.exists()

    url = make(editor, turn_of(None, rating=-1)).url
    assert Check.objects.get().source == "*"
    editor.post(url, {"question": "How much is it?", "asker": "visitor"})
    Conversation.objects.all().delete()
    assert Check.objects.exists()


def test_a_check_made_from_a_staff_question_is_as_private_as_it(
    editor, reader, admin_with, ana, managers
):
    ana.groups.add(managers)
    turn = turn_of(ana, origins=[Document.objects.get().pk])
    assert make(editor, turn).status_code == 404
    make(reader, turn)
    make(admin_with("Editors", "Managers", "read_staff_questions"), turn)
    made = Check.objects.values_list("asker", "group", "source")
    assert list(made) == [("staff", None, "*"), ("group", managers.pk, "Bonus")]
    assert [Check.objects.shown_to(each.user).count() for each in (editor, reader)] == [0, 1]
    ana.delete()
    assert not Check.objects.exists()


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_an_export_comes_back_whole_and_makes_no_duplicates(editor, kind):
    Check.objects.create(question="=1+1", contains="+33 4\nдва", asker="staff", lang="ru")
    Check.objects.create(question="=1+1", declines=True, asker="staff", lang="ru")
    Check.objects.create(question="Me", asker="user", user=editor.user, tool="t", source="*")
    fields = ("question", "asker", "user", "lang", "contains", "tool", "source", "declines")
    before = list(Check.objects.values_list(*fields))
    file = editor.get(f"{CHECKS}export.{kind}").content
    assert (b"\n'=1+1" in file) == (kind == "csv")
    assert "Added: 0. Updated: 0. Unchanged: 3." in upload(editor, file)
    Check.objects.all().delete()
    upload(editor, file)
    assert list(Check.objects.values_list(*fields)) == before


def test_files_are_read_as_people_save_them_and_update_their_checks(editor):
    saved = "Our checks\r\n\r\nQuestion ;Contains;Notes\r\nÇa ouvre à quelle heure ?;9 h;à voir\r\n"
    assert "Added: 1." in upload(editor, saved.encode("cp1252"))
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["question", "contains", "declines"])
    book.active.append(["Ça ouvre à quelle heure ?", 9, False])
    book.save(file)
    assert "Added: 0. Updated: 1." in upload(editor, file.getvalue())
    assert Check.objects.get().contains == "9"


def test_changed_checks_are_imported_together(editor, django_assert_max_num_queries):
    stored = Check.objects.bulk_create(
        Check(question="When?", contains=n, found=True, sample=True) for n in range(60)
    )
    file = "question,contains\n" + "".join(f"When?,{n}\n" for n in range(50, 120))
    with django_assert_max_num_queries(50):
        assert "Added: 10. Updated: 50. Unchanged: 10." in upload(editor, file)
    changed, same = Check.objects.get(pk=stored[0].pk), Check.objects.get(pk=stored[-1].pk)
    assert (changed.contains, changed.found, changed.sample) == ("60", None, False)
    assert (same.contains, same.found, same.sample) == ("59", True, True)
    assert changed.edited_at > same.edited_at == stored[-1].edited_at


def test_a_bad_line_is_named_and_nothing_is_imported(editor, ana, managers):
    for line, cause in [
        ('{"question": "q", "contain": "x"}', "“contain” is repeated, or is not one of"),
        ('{"question": "q", "user": "ana"}', "user: “ana” does not exist, or is beyond"),
        ('{"question": "q", "group": "Managers"}', "group: “Managers” does not exist"),
        ('{"question": "q", "lang": "xx"}', "lang: “xx”"),
        ('{"question": "q", "never": [{}]}', "never[]: “{}”"),
        ('{"source": "q"}', "question: “” is empty"),
        ('{"question": ', "Write one JSON object"),
    ]:
        assert f"Line 2: {cause}" in upload(editor, f'{{"question": "fine"}}\n{line}')
    assert "No column is named" in upload(editor, "a,b\n1,2")
    assert not Check.objects.exists()
