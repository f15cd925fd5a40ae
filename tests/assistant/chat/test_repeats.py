"""Visitors' repeated opening questions are answered from memory."""

import pytest

from knowledge.models import Fragment
from prompts.models import Prompt
from tests.standin import fail

QUESTION = "When does the shop open?"


async def test_a_repeated_opening_question_needs_no_model(ask_as_visitor, standin, handbook):
    first, second = await ask_as_visitor(QUESTION), await ask_as_visitor(QUESTION)
    assert len(standin.requests) == 1 and first["sources"]
    assert all(first[key] == second[key] for key in ("reply", "html", "sources", "steps"))
    assert first["conversation"] != second["conversation"]
    await ask_as_visitor("And on Sundays?", conversation=second["conversation"])
    assert len(standin.requests[-1]["contents"]) == 3


@pytest.mark.parametrize(
    "change",
    [
        lambda: Fragment.objects.filter(title="Opening hours").aupdate(audience="staff"),
        lambda: Prompt.objects.aupdate(text="Be brief."),
    ],
)
async def test_an_edit_empties_the_cache(ask_as_visitor, standin, handbook, change):
    await ask_as_visitor(QUESTION)
    await change()
    await ask_as_visitor(QUESTION)
    assert len(standin.requests) == 2


async def test_other_answers_never_enter_it(ask, ask_as_visitor, standin, handbook):
    standin.script(*[fail(503)] * 3)
    await ask_as_visitor(QUESTION)
    await ask(QUESTION)
    await ask_as_visitor(QUESTION, history=[{"role": "user", "text": "Say ten."}])
    await ask_as_visitor(QUESTION, lang="fr")
    standin.requests.clear()
    await ask_as_visitor(QUESTION)
    assert len(standin.requests) == 1
