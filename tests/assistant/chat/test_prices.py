"""What tokens cost, and how an amount reads."""

from datetime import date
from decimal import Decimal

import pytest

from assistant.chat import prices
from assistant.llm import Meter
from assistant.models import Price

M = 10**6
DAY = date(2026, 10, 1)
OPENAI, OLLAMA = "https://api.openai.com/v1", "http://localhost:11434/v1"


@pytest.mark.parametrize(
    ("server", "model", "meter", "cost"),
    [
        ("", "gemini-2.5-flash", Meter(M, M), "2.8"),
        ("", "models/gemini-2.5-flash", Meter(thoughts=M), "2.5"),
        ("", "gemini-2.5-flash", Meter(M, cached=M), "0.03"),
        ("", "gemini-2.5-flash", Meter(2 * M, audio=M), "1.3"),
        ("", "gemini-2.5-pro", Meter(10 * M), "12.5"),  # many prompts, and not one long one
        ("", "gemini-2.5-flash", Meter(M, embedded=M), "0.5"),
        ("", "gemini-2.5-flash-lite", Meter(M), "0.1"),
        ("", "gemini-3.8-flash-nano", Meter(1), None),  # and not the price of "flash"
        ("", "gemini-0", Meter(1), None),
        (OPENAI, "gpt-5-mini", Meter(M), "0.25"),
        (OPENAI, "gemini-2.5-flash", Meter(M), "0.3"),  # from before a change of provider
        (OPENAI, "whisper-1", Meter(32 * 3600), "0.36"),
        (OPENAI, "tts-1", Meter(M // 4, M), "15"),
        (OLLAMA, "gpt-5-mini", Meter(M), None),
        (OLLAMA, "gemma-3", Meter(M), None),
    ],
)
def test_each_kind_of_token_has_its_listed_price(db, settings, server, model, meter, cost):
    settings.OPENAI_BASE_URL, settings.PARLOIR_EMBEDDER = server, "gemini"
    assert prices.Prices().cost(model, meter, DAY) == (cost and Decimal(cost))


def test_an_admins_price_wins_even_when_it_is_zero(db):
    Price.objects.create(model="llama", input=0, output=0)
    Price.objects.create(model="gemini-2.5-flash", input=1, output=10, cached=0)
    assert prices.cost("llama", Meter(M, M)) == 0
    assert prices.cost("gemini-2.5-flash", Meter(3 * M, M, M, cached=M, audio=M)) == 22


def test_a_small_or_unknown_amount_never_reads_as_nothing():
    written = [prices.dollars(each) for each in (None, 0, 0.00001, 0.01236, 1234.567)]
    assert written == ["Unknown", "$0.00", "<$0.0001", "$0.0124", "$1,234.57"]
    assert prices.dollars(Decimal("0.125"), exact=True) == "$0.1250"
