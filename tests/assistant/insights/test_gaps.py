"""How knowledge gaps open, group and close."""

from assistant.insights.grouping import group_old_gaps
from assistant.models import Assistant, Conversation, Digest, Gap, Status, Turn
from knowledge.models import Collection, Document, Fragment
from knowledge.search import freshness
from tests.assistant.admin_acts import GAPS, SOURCE, act, asked, exported, listed, rate
from tests.knowledge.corpus import restricted

ADD = "/admin/knowledge/document/add/"
SMALL_TALK = """
    Hello!|hi there 👋|OK, thanks a lot|How are you today?|👍|???|Bonjour, ça va ?|Merci beaucoup
    ¡Hola, buenos días!|Muchas gracias|Здравствуйте|Спасибо большое!|Сайн байна уу?|Баярлалаа
    مَرْحَبًا|السلام عليكم|شكراً جزيلاً|أهلاً وسهلاً|你好！|好的，谢谢你|您好吗？
"""
QUESTIONS = """
    Hello, where can I park?|Hire|Merci, et le tarif ?|No refund?|Сайн байна уу, цалин хэзээ?
    مرحبا، أين الموقف؟|你好，怎么退货？|Привет, где парковка?|Hola, ¿hay aparcamiento?|Notest
"""


def each(text):
    return [
        question for line in text.split("\n") for question in line.strip().split("|") if question
    ]


def ranking(client, **query):
    return [(gap.question, gap.asked) for gap in listed(client, GAPS, **query)]


def write_answer(client, gap, audience, **extra):
    form = {"title": "Parking", "text": "Behind the shop.", "audience": audience, "_save": "1"}
    return client.post(f"{ADD}?gap={gap.pk}", form | extra)


def test_questions_are_grouped_by_normalised_text_and_ranked_by_count(editor):
    for question in [
        "Où se garer ?",
        "OU SE  GARER",
        "où se garer…",
        "ГДЕ парковка?",
        "где парковка",
    ]:
        asked(question)
    asked("可以停车吗？")
    assert ranking(editor) == [("où se garer…", 3), ("где парковка", 2), ("可以停车吗？", 1)]
    assert ranking(editor, q="Garér") == [("où se garer…", 3)]
    assert [row["asked"] for row in exported(editor, GAPS)] == ["3", "2", "1"]


REWORDED = """Do you have parking for visitors?|How much does parking cost?|Where can I park?
    Is there parking|Can I bring my dog?|Are dogs allowed?|What does shipping cost?
    Can I bring my bike?|Lost passport|Lost password"""


def test_rewordings_are_one_gap_and_other_subjects_are_not(editor):
    Fragment.objects.create(title="Lost property", content="At reception.", audience="public")
    freshness.latest()  # as each real question's search would
    for question in each(REWORDED):
        asked(question)
    gaps = [(gap.subject, gap.asked) for gap in listed(editor, GAPS)]
    assert gaps == [("parking", 4), ("dog", 2), *[("", 1)] * 4]


def test_a_dismissed_gap_takes_in_no_new_wording(editor):
    asked("Parking?")
    Gap.objects.update(state="dismissed")
    asked("Parking?")
    asked("Is parking safe?")
    assert ranking(editor) == [("Is parking safe?", 1)]


def test_gaps_from_before_grouping_are_grouped_later(editor):
    for question in "Where can I park?", "Is there parking?":
        asked(question)
        Digest.objects.update(stems=None)
    assert len(ranking(editor)) == 2
    group_old_gaps()
    assert ranking(editor) == [("Is there parking?", 2)]


def test_small_talk_is_no_gap_in_any_language_but_a_polite_question_is(editor):
    for question in each(SMALL_TALK) + each(QUESTIONS):
        asked(question)
    assert {question for question, _ in ranking(editor)} == set(each(QUESTIONS))


def test_sourced_answers_tools_and_outages_are_no_gaps(editor):
    search = {"tool": "search_knowledge", "args": {}, "ok": True, "result": {}}
    asked("Hours?", sources=[SOURCE])
    asked("My balance?", steps=[search, search | {"tool": "consulter_solde"}])
    asked("Book Monday", actions=[{"summary": "Book", "outcome": "declined"}])
    for status in (Status.UNAVAILABLE, Status.CAPPED, Status.REJECTED, Status.FAILED):
        asked("Prices?", status=status)
    for status in (Status.STOPPED, Status.WAITING, Status.BLOCKED, Status.PERSON):
        asked("Prices?", status=status)
    asked("Parking?", steps=[search])
    asked("Parking?", status=Status.QUOTED)
    assert ranking(editor) == [("Parking?", 2)]


def test_a_thumbs_down_on_a_degraded_answer_makes_a_gap(editor):
    rate(asked("Prices?", status=Status.UNAVAILABLE), -1)
    assert ranking(editor) == [("Prices?", 1)]


def test_a_thumbs_down_makes_a_gap_until_it_is_withdrawn(editor):
    turn = asked("Hours?", sources=[SOURCE])
    rate(turn, -1, "Wrong on Sundays")
    [gap] = listed(editor, GAPS)
    assert (gap.asked, gap.disliked) == (1, 1)
    assert "Wrong on Sundays" in editor.get(f"{GAPS}{gap.pk}/change/").text
    rate(turn, None)
    assert not ranking(editor)


def test_a_gap_and_its_words_go_with_the_last_conversation(editor):
    asked("parking")
    asked("Parking?").conversation.delete()
    assert ranking(editor) == [("parking", 1)]
    Conversation.objects.all().delete()
    assert not Gap.objects.exists() and not Digest.objects.exists()


def test_saving_the_answer_closes_the_gap_until_it_is_unanswered_again(editor):
    asked("Parking?")
    gap = Gap.objects.get()
    initial = editor.get(ADD, {"gap": gap.pk}).context["adminform"].form.initial
    assert (initial["title"], initial["audience"]) == ("Parking?", "public")
    assert write_answer(editor, gap, "public", text="").status_code == 200
    assert ranking(editor)

    assert write_answer(editor, gap, "public").url == GAPS
    rate(Turn.objects.get(), -1)  # about the answer given before
    asked("Parking?", sources=[SOURCE])
    assert not ranking(editor)
    asked("Parking?")
    assert ranking(editor) == [("Parking?", 2)]


def test_an_answer_that_visitors_cannot_see_leaves_their_gap_open(editor):
    asked("Parking?")
    write_answer(editor, Gap.objects.get(), "staff")
    assert Document.objects.exists() and ranking(editor)


def test_an_answer_in_a_collection_out_of_the_askers_reach_leaves_their_gap_open(reader, ana):
    asked("Parking?", ana)
    gap, yard = Gap.objects.get(), Collection.objects.create(name="Yard")
    write_answer(reader, gap, "staff", collection=restricted("Board", "Editors").pk)
    Assistant.objects.update(all_collections=False)
    Assistant.objects.get().collections.add(yard)
    write_answer(reader, gap, "staff", collection=1)
    assert Document.objects.count() == 2 and ranking(reader)
    write_answer(reader, gap, "staff", collection=yard.pk)
    assert not ranking(reader)


def test_a_staff_question_never_prefills_a_public_document(reader, ana):
    asked("Is my raise approved?", ana)
    gap = Gap.objects.get()
    page = reader.get(ADD, {"gap": gap.pk, "audience": "public"})
    assert "Is my raise approved?" in page.text and 'value="public"' not in page.text
    write_answer(reader, gap, "public")
    assert not Document.objects.exists()
    write_answer(reader, gap, "staff")
    assert Gap.objects.get().state == "answered"


def test_an_answer_is_kept_when_its_gap_has_gone(editor):
    write_answer(editor, Gap(pk=10**19 - 1), "public")
    assert Document.objects.get().title == "Parking"


def test_a_dismissed_gap_stays_so_until_reopened(editor, admin_with):
    asked("Who won the cup?")
    act(admin_with("Support"), GAPS, "dismiss")
    assert ranking(editor)
    act(editor, GAPS, "dismiss")
    asked("Who won the cup?")
    assert not ranking(editor)
    act(editor, f"{GAPS}?state=dismissed", "reopen")
    assert ranking(editor) == [("Who won the cup?", 2)]
