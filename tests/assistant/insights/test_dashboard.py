"""The dashboard's figures and warnings."""

from datetime import UTC, datetime, time, timedelta

from django.contrib.auth.models import Group
from django.core.management import call_command
from django.utils import timezone

from assistant.chat import spend
from assistant.chat.question import Asker
from assistant.gemini import Meter
from assistant.models import Conversation, Handoff, Status, Tally, Usage
from knowledge.models import Document, Source
from prompts.models import Prompt
from tests.assistant.admin_acts import SOURCE, asked, rate


def charts(client):
    return {chart.title: chart for chart in client.get("/admin/").context["charts"]}


def test_a_new_install_gets_a_checklist_that_sample_data_does_not_tick(editor, settings):
    Document.objects.create(title="Sample", source=Source.built_in(Source.Kind.DEMO))
    page = editor.get("/admin/").context
    assert [task.done for task in page["tasks"]] == [False] * 6 and "charts" not in page

    Prompt.objects.update(text="HR")
    Document.objects.create(title="Ours")
    settings.PARLOIR_WIDGET_ORIGINS = ["https://shop.example"]
    assert [task.done for task in editor.get("/admin/").context["tasks"]] == [
        False,
        True,
        False,
        True,
        False,
        True,
    ]


def test_charts_count_what_was_asked_even_after_it_is_deleted(editor, ana):
    first = asked("a", ana, sources=[SOURCE], first_word_ms=100, rating=-1)
    asked("b", sources=[SOURCE], first_word_ms=300, rating=1)
    asked("c", first_word_ms=9000, rating=-1)
    asked("d", sources=[SOURCE], status=Status.UNAVAILABLE, rating=1)
    asked("", status=Status.PERSON)
    asked("old", created_at=timezone.now() - timedelta(days=31))
    rate(first, 1)
    shown = charts(editor)
    assert [chart.headline for chart in shown.values()] == [
        "4",
        "66.7%",
        "25%",
        "75%",
        "300 ms",
        "0",
    ]
    assert shown["Time to first word"].rows[-1][1] == ["300 ms", "9,000 ms"]
    Conversation.objects.all().delete()
    assert charts(editor)["Questions"].rows[-1][1] == ["1", "3"]


def test_a_day_of_outage_has_no_share_of_sources_and_a_rare_one_is_not_rounded_away(editor):
    asked("a", status=Status.CAPPED)
    assert charts(editor)["Answered with a source"].rows[-1][1] == ["–"]
    Tally.objects.update(questions=10_000, sourced=9_998)
    shown = charts(editor)
    assert shown["Answered with a source"].headline == "99.9%"
    assert shown["Degraded"].headline == "0.1%"


def test_days_are_those_of_the_organisation(editor, settings):
    settings.TIME_ZONE = "Asia/Kathmandu"  # UTC+5:45
    midnight = timezone.make_aware(datetime.combine(timezone.localdate(), time())).astimezone(UTC)
    for seconds in (-1, 0, 0):
        asked("a", created_at=midnight + timedelta(seconds=seconds))
    assert charts(editor)["Questions"].series[1].values[-2:] == [1, 2]


def test_tokens_include_thoughts_and_count_a_visitor_once(editor, ana):
    asked("a")
    spend.record(Asker(None, "203.0.113.5"), "flash", "chat", Meter(100, 20, 3))
    spend.record(Asker(ana), "flash", "chat", Meter(100, 20, 3))
    spend.record(Asker(ana), "voice", "tts", Meter(1, 900))
    page = editor.get("/admin/").context
    assert [(row["model"], row["cells"]) for row in page["tokens"]] == [
        ("voice", ["1", "900", "0", "901"]),
        ("flash", ["200", "40", "6", "246"]),
    ]
    assert page["charts"][-1].headline == "1,147" and not page["warnings"]


def test_it_warns_past_each_cap(editor, ana, settings):
    settings.PARLOIR_DAILY_TOKENS_PUBLIC, settings.PARLOIR_DAILY_TOKENS_USER = 1_000_000, 10
    for asker, tokens, warning in [
        (Asker(None, "203.0.113.5"), 50_000, "addresses at today's token cap: 1"),
        (Asker(None, "203.0.113.6"), 950_000, "Visitors have reached"),
        (Asker(ana), 10, "Staff members at today's token cap: 1"),
    ]:
        assert warning not in " ".join(editor.get("/admin/").context["warnings"])
        spend.record(asker, "flash", "chat", Meter(thoughts=tokens))
        assert warning in " ".join(editor.get("/admin/").context["warnings"])


def test_visitors_who_are_only_ahead_of_the_day_are_not_told_to_wait_for_midnight(editor, settings):
    ahead = (1 - timezone.now().hour + 12) % 24 - 12  # so that it is one in the morning
    settings.TIME_ZONE, settings.PARLOIR_DAILY_TOKENS_PUBLIC = f"Etc/GMT{-ahead:+d}", 10**7
    Usage.objects.create(day=timezone.localdate(), account="visitors", prompt=3 * 10**6)
    [warning] = editor.get("/admin/").context["warnings"]
    assert "released so far" in warning and "midnight" not in warning


def test_each_part_obeys_its_permission(admin_with):
    Handoff.objects.create(conversation=asked("Parking?").conversation, reason="asked")
    bare = admin_with().get("/admin/")
    assert not bare.context["tiles"] and "charts" not in bare.context
    assert "Test connection" not in bare.text
    tiles = admin_with("Support").get("/admin/").context["tiles"]
    assert [(tile.title, tile.figure) for tile in tiles] == [
        ("Open hand-offs", "1"),
        ("Knowledge gaps", "1"),
        ("Indexed fragments", "0"),
    ]


def test_neither_group_reads_staff_questions_and_a_later_migrate_leaves_them_alone(db):
    assert not Group.objects.filter(permissions__codename="read_staff_questions").exists()
    support = Group.objects.get(name="Support").permissions
    removed = support.get(codename="view_gap")
    support.remove(removed)
    call_command("migrate", verbosity=0)
    restored = support.contains(removed)
    support.add(removed)  # groups outlive each test
    assert not restored
