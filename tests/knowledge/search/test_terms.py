"""Text into terms, against a plain definition."""

import re
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from knowledge.search.terms import occurrences


def terms(text):
    return Counter((occurrences([text]) >> 32).tolist())


@given(st.lists(st.text(st.characters()), min_size=1, max_size=5))
def test_texts_in_a_batch_have_the_terms_that_they_have_alone(texts):
    found = occurrences(texts).tolist()
    for n, text in enumerate(texts):
        assert Counter(each >> 32 for each in found if each & 0xFFFFFFFF == n) == terms(text)


@given(st.text("abdضكل19 .-年假天"))
def test_there_is_a_term_for_each_four_letters_and_each_character_or_pair_of_chinese(text):
    words = [f" {word} " for word in re.findall("[abdضكل19]+", text)]
    expected = [word[n : n + 4] for word in words for n in range(max(len(word) - 3, 1))]
    expected += re.findall("[年假天]", text) + re.findall("(?=([年假天]{2}))", text)
    assert sorted(terms(text).values()) == sorted(Counter(expected).values())


def test_case_accents_and_width_make_no_difference():
    assert terms("ＣＯＮＧÉS, Straße") == terms("conges strasse")


def test_cyrillic_matches_its_usual_latin_spelling():
    assert terms("Ээлжийн амралт, цалин, Манчестер") == terms("eeljiin amralt tsalin Manchester")
