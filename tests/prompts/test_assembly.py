"""The order of a prompt's layers."""

import pytest
from django.db import IntegrityError

from prompts.assembly import Layers, assemble, live_layers
from prompts.guardrails import GUARDRAILS
from prompts.models import Prompt


def test_guardrails_come_first_then_scope_then_instructions(db):
    for layer, text in [("instructions", "Sign as Bot."), ("scope", "Only tea.")]:
        prompt = Prompt.objects.get(layer=layer)
        prompt.text = text
        prompt.save()
    system = assemble(live_layers(), "en")
    assert system.startswith(GUARDRAILS) and system.index("Only tea.") < system.index("Sign as")
    assert live_layers().version == 2


def test_users_and_languages_share_the_prefix_that_admins_wrote():
    layers = Layers("Only tea.", "Sign as Bot.")
    first, second = assemble(layers, "en", user="Ana"), assemble(layers, "mn", user="Bo")
    assert first.split("Sign as Bot.")[0] == second.split("Sign as Bot.")[0]


def test_the_database_refuses_a_layer_that_nothing_would_read(db):
    with pytest.raises(IntegrityError, match="known_layer"):
        Prompt.objects.create(layer="tone")
