"""What the drill adds to the demo. It runs in `parloir shell`, and prints two people's tokens."""

from django.conf import settings
from django.core.management import call_command

from assistant.models import Price
from tests.assistant.tools.mcp.conftest import connect


def seed(desk):
    connect(desk)
    Price.objects.create(model=settings.GEMINI_MODEL, input=1, output=1)
    call_command("issue_token", "e004")
    call_command("issue_token", "e003")
