"""Drafts of a person's reply, and what they may draw on."""

import json

import pytest
from django.contrib.auth.models import Group

from assistant.models import Assistant, Delivery, Turn
from knowledge.models import Collection, Document, Fragment
from prompts.guardrails import OFFER
from tests.assistant.handoff.conftest import handed_over, press, write
from tests.standin import fail, say

pytestmark = pytest.mark.usefixtures("assistant", "handbook")


def test_a_visitors_draft_is_public_cited_and_sent_only_by_a_person(sam, standin):
    handoff = handed_over("I want a human")
    write(handoff, "When do parcels arrive? And the warehouse alarm code?")
    standin.script(say("Within three days [1]."))
    page = press(sam, handoff, "draft", text="Hello.")
    assert "Hello.\n\nWithin three days [1].</textarea>" in page.text
    assert "Parcels arrive within three days." in page.text and not Delivery.objects.exists()
    assert "4471" not in json.dumps(standin.requests)
    assert "same language as the user" in json.dumps(standin.requests)
    basis = page.context["form"]["basis"].value()
    press(sam, handoff, "reply", text="Three days [1].", basis=basis)
    sent = Turn.objects.last()
    assert sent.sources[0]["title"] == "Delivery" and 'data-n="1"' in sent.html
    press(sam, handed_over(), "reply", text="Not its draft [1].", basis=basis)
    assert not Turn.objects.last().sources


def test_a_draft_draws_only_on_what_both_may_read(sam, standin, ana):
    for name, readers in {"asker": [ana], "helper": [sam.user], "both": [ana, sam.user]}.items():
        group = Group.objects.create(name=name)
        group.user_set.set(readers)
        collection = Collection.objects.create(name=name, restricted=True)
        collection.groups.add(group)
        document = Document.objects.create(title=name, audience="staff", collection=collection)
        Fragment.objects.create(document=document, audience="staff", content=f"Bonus of-{name}")
    standin.script(say("It is of-asker."), say("A draft."))
    handoff = handed_over(user=ana)
    handoff.change(forwarding=False)
    write(handoff, "What is the bonus?")
    handoff.change(forwarding=True)
    write(handoff, "Is the bonus right?")
    press(sam, handoff, "draft")
    given = json.dumps(request := standin.requests[-1])
    assert "of-both" in given and "of-asker" not in given and "of-helper" not in given
    assert len(request["tools"][0]["functionDeclarations"]) == 1


def test_with_the_model_down_the_draft_quotes_or_says_that_there_is_none(sam, standin):
    standin.script(*[fail(503)] * 8)
    assert "&gt; Parcels arrive" in press(sam, handed_over("Parcels?"), "draft").text
    assert "No draft could be written." in press(sam, handed_over("Hello"), "draft").text


def test_a_draft_is_not_told_what_its_assistant_may_no_longer_read(sam, standin):
    standin.script(say("It is 4242."), say("A draft."))
    handoff = handed_over()
    handoff.change(forwarding=False)
    write(handoff, "When do parcels arrive?")
    handoff.change(forwarding=True)
    write(handoff, "Is that right for parcels?")
    Assistant.objects.update(all_collections=False)
    assert "A draft." in press(sam, handoff, "draft").text
    assert "4242" not in json.dumps(standin.requests[-1])


def test_the_chats_own_notices_are_no_draft(sam, standin):
    standin.script(say(OFFER))
    assert "No draft could be written." in press(sam, handed_over("Zebras?"), "draft").text
