"""What the model is told of earlier turns."""

from hypothesis import given
from hypothesis import strategies as st

from assistant.chat import history
from assistant.llm import Message, Text
from assistant.models import Status, Turn
from tests.standin import quota, say


def texts(standin):
    return [(c["role"], c["parts"][-1]["text"]) for c in standin.requests[-1]["contents"]]


def chatter(turns):
    return [{"role": r, "text": f"{r} {i}"} for i in range(turns) for r in ("user", "model")]


async def test_a_conversation_is_resumed_without_old_citations(ask, standin, handbook):
    standin.script(say("At nine [1]."))
    first = await ask("When does the shop open?")
    await ask("Thanks", conversation=first["conversation"])
    assert texts(standin) == [
        ("user", "When does the shop open?"),
        ("model", "At nine."),
        ("user", "Thanks"),
    ]


async def test_a_person_s_reply_is_remembered_with_the_question_that_it_answers(ask, standin):
    standin.script(quota(per="Day"), say("Yes."))
    conversation = (await ask("Where is my badge?"))["conversation"]
    await Turn.objects.acreate(
        conversation_id=conversation, status=Status.PERSON, reply="At the desk."
    )
    await ask("Is it open?", conversation=conversation)
    assert texts(standin) == [
        ("user", "Where is my badge?"),
        ("model", "(A person from the team replied:) At the desk."),
        ("user", "Is it open?"),
    ]


async def test_staff_history_is_trimmed_to_twenty_messages(ask, standin):
    await ask("Now", history=chatter(30))
    assert len(texts(standin)) == 21 and texts(standin)[0] == ("user", "user 20")


async def test_a_visitors_stored_history_is_trimmed_to_six(ask_as_visitor, standin):
    conversation = None
    for i in range(5):
        conversation = (await ask_as_visitor(f"Q{i}", conversation=conversation))["conversation"]
    assert len(texts(standin)) == 7 and texts(standin)[0] == ("user", "Q1")


@given(st.lists(st.builds(Message.of, st.sampled_from(["user", "model"]), st.text(max_size=2))))
def test_any_history_alternates_from_the_user_to_the_user(past):
    messages = history.then(past, Text("now"))
    roles = [message.role for message in messages]
    assert roles == ["user", "model"] * (len(roles) // 2) + ["user"]
    assert all(part.text.strip() for message in messages for part in message.parts)
