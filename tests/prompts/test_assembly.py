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
