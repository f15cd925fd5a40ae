"""Cutting streamed text into sentences to speak."""

import pytest
from hypothesis import given

from assistant.voice.sentences import LONGEST, Sentences, pieces, split
from tests.chunks import chunked, made_of

MARKDOWN = made_of(
    *(". ", ".", "!", "?", "。", "\n", " ", "**", "[1]", "[", "](", ")", "```", "1", "- ", "|"),
    *("Dr", "word", "https://a.org/", "long, " * 60, "长" * 350, "\x00", "\ud800"),
)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee has 2.5 days, e.g. in May.", "It's at hr.example.org!", "Is it 25?", "25.", "Ok"],
        ["M. Roy a 3 jours, cf. art. 4.", "D’accord ?", "Il y en a 12.", "Voilà…"],
        ["It ends on Fri. Oct. 31.", "That was long ago.", "Du 3 janv. au 5 déc. inclus."],
        ["La Sra. Ruiz tiene 1.000 euros.", "¿Algo más?", "¡Claro!"],
        ["Офис на ул. Мира, т.е. рядом.", "Спросите А. С. Иванова."],
        ["Б. Болд 15 хоног амарна.", "Өөр асуулт байна уу?"],
        ["لديك ٢٥ يومًا.", "هل تريد المزيد؟", "شكرًا."],
    ],
)
def test_sentences_end_where_a_reader_would_stop(sentences):
    assert split(" ".join(sentences)) == sentences


def test_chinese_needs_no_spaces():
    assert split("您有2.5天[1]。他说：“好！”还有吗？", {1}) == [
        "您有2.5天。",
        "他说：“好！",
        "还有吗？",
    ]


@pytest.mark.parametrize(
    ("markdown", "spoken"),
    [
        ("You get **25** _days_ [1][2]. Ask `HR`.[1, 3] Ok", ["You get 25 days.", "Ask HR.", "Ok"]),
        ("Dial [0], then extension [204] [1].", ["Dial 0, then extension 204."]),
        ("**Yes.** It is. [1]", ["Yes.", "It is."]),
        (
            "## Steps\n\n1. Sign in\n2. Ask\n   - [x] now\n> ok",
            ["Steps", "Sign in", "Ask", "now", "ok"],
        ),
        ("See [the form](https://a.org/f_(1)?x=1).", ["See the form."]),
        ("Go to https://www.a.org/leave?x=1. Then wait.", ["Go to a.org.", "Then wait."]),
        ("| Type | Days |\n|---|--:|\n| RTT | 4 |\n\n---", ["Type, Days", "RTT, 4"]),
        ("Run:\n```sh\nrm a. b\n```\nDone", ["Run:", "Done"]),
        ("R&amp;D pays 2 * 3 to first_name", ["R&D pays 2 * 3 to first_name"]),
    ],
)
def test_markdown_and_citations_are_not_spoken(markdown, spoken):
    assert split(markdown, {1, 2, 3}) == spoken


@pytest.mark.parametrize("text", ["Yes. ", "Yes [1].", "Yes!", "Yes?", "是。", "نعم؟", "Yes\n"])
def test_sentence_is_given_without_waiting_for_the_next(text):
    assert len(Sentences().feed(text)) == 1


@given(chunked(MARKDOWN))
def test_any_chunking_gives_the_same_speakable_sentences(chunks):
    splitter = Sentences()
    sentences = [sentence for chunk in chunks for sentence in splitter.feed(chunk)] + splitter.end()
    assert sentences == split("".join(chunks))
    for sentence in sentences:
        assert 0 < len(sentence) <= LONGEST
        assert sentence == sentence.strip()
        assert b"\x00" not in sentence.encode()


@pytest.mark.parametrize(
    ("text", "joint"), [("a few words, " * 300 + "end", " "), ("长" * 3000, "")]
)
def test_endless_sentence_is_cut_and_loses_nothing(text, joint):
    sentences = split(text)
    assert len(sentences) > 1
    assert joint.join(sentences) == text


def test_long_speech_is_cut_between_sentences_and_sooner_in_chinese():
    sentence = "Leave ends on Oct. 31 and starts again on the day after."
    assert pieces(" ".join([sentence] * 20)) == [" ".join([sentence] * n) for n in (14, 6)]
    assert [len(piece) for piece in pieces("长" * 600)] == [266, 266, 68]
