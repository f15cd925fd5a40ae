"""What tokens cost, in US dollars: by an admin's price, or else by genai-prices' bundled table.

The table is slow to import, so an answer asks for a price only when the job worker is away.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache

from django.conf import settings
from django.utils import timezone
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from assistant.llm import Meter
from assistant.llm.meter import AUDIO_TOKENS_A_SECOND, BYTES_PER_TOKEN
from assistant.models import Price
from knowledge.embedding.protocol import model_name

MILLION = 10**6
GOOGLE = "https://generativelanguage.googleapis.com"
GOOGLE_MODELS = ("gemini-", "text-embedding-00", "text-multilingual-embedding-")
# The table matches a name by its start, so it would price a new "flash-lite" as "flash".
VARIANTS = re.compile(r"\b(?:lite|mini|nano|pro|tts|live|image)\b")


@dataclass(frozen=True)
class Rates:
    """For a million tokens of each kind."""

    input: Decimal
    output: Decimal
    thoughts: Decimal
    cached: Decimal
    audio: Decimal

    def of(self, meter: Meter) -> Decimal:
        plain = max(meter.prompt - meter.cached - meter.audio, 0)
        given = plain * self.input + meter.cached * self.cached + meter.audio * self.audio
        return (given + meter.output * self.output + meter.thoughts * self.thoughts) / MILLION


class Prices:
    """Reads the admins' prices once, so one of these can price many meters."""

    def __init__(self) -> None:
        self.own = {price.model: _entered(price) for price in Price.objects.all()}

    def rates(self, model: str, day: date | None = None) -> Rates | None:
        day = day or timezone.localdate()
        return self.own.get(model) or _listed(model, day, settings.OPENAI_BASE_URL)

    def cost(self, model: str, meter: Meter, day: date | None = None) -> Decimal | None:
        """With that of the meter's embeddings. None if a price that it needs is unknown."""
        total = Decimal(0)
        for name, part in meter.by_model(model, model_name()).items():
            if (rates := self.rates(name, day)) is None:
                return None
            total += rates.of(part)
        return total


def cost(model: str, meter: Meter) -> Decimal | None:
    """At today's prices, in one query."""
    return Prices().cost(model, meter)


def dollars(amount: Decimal | float | None, *, exact: bool = False) -> str:
    """For a page. A small or `exact` amount has more places, and none reads as nothing."""
    if amount is None:
        return _("Unknown")
    if 0 < amount < 0.0001:
        return f"<{dollars(0.0001)}"
    places = 4 if 0 < amount < 0.1 or (exact and round(amount, 2) != round(amount, 4)) else 2
    return "$" + number_format(f"{amount:.{places}f}", places, force_grouping=True)


def _entered(price: Price) -> Rates:
    cached, audio = (price.input if each is None else each for each in (price.cached, price.audio))
    return Rates(price.input, price.output, price.output, cached, audio)


@lru_cache(4096)
def _listed(model: str, day: date, server: str) -> Rates | None:
    """A model on an unlisted server has no price, even if some provider sells one of that name."""
    if not (listed := _look_up(model.removeprefix("models/"), day, server)):
        return None
    if "input_mchars" in listed:  # speech, sold by the character
        listed.setdefault("input_mtok", listed["input_mchars"] * BYTES_PER_TOKEN)
    if hourly := listed.get("input_audio_hours") or listed.get("audio_hours"):
        listed.setdefault("input_mtok", hourly * MILLION / (3600 * AUDIO_TOKENS_A_SECOND))
    if (given := listed.get("input_mtok")) is None:
        return None
    output = listed.get("output_mtok", Decimal(0))
    return Rates(
        given,
        output,
        thoughts=listed.get("output_reasoning_mtok", output),
        cached=listed.get("cache_read_mtok", given),
        audio=listed.get("input_audio_mtok", given),
    )


def _look_up(model: str, day: date, server: str) -> dict[str, Decimal]:
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    google = GOOGLE if model.startswith(GOOGLE_MODELS) else ""
    noon = datetime.combine(day, time(12), UTC)
    for url in filter(None, [server, google]):
        try:
            found = calc_price(Usage(), model, provider_api_url=url, genai_request_timestamp=noon)
        except LookupError:
            continue
        if not {*VARIANTS.findall(model)} <= {*VARIANTS.findall(found.model.id)}:
            continue
        # A tier is for one very long prompt, and a meter is the sum of many short ones.
        return {
            name: price.base if isinstance(price, TieredPrices) else price
            for name, price in vars(found.model_price).items()
            if price is not None
        }
    return {}
