"""What a run is likely to cost, from what each check took last time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from django.conf import settings

from assistant.chat import prices
from assistant.llm import Meter
from assistant.llm.meter import BYTES_PER_TOKEN
from assistant.models import Check, CheckResult
from assistant.service import chat_model
from assistant.studio.checks.asking import LIVE, Draft

# For a check that has never run: the instruction and the tools, then a short answer.
INSTRUCTION, OUTPUT, THOUGHTS = 800, 150, 300


@dataclass(frozen=True)
class Estimate:
    answers: int
    tokens: int
    cost: float | None  # None if a model's price is unknown

    @property
    def price(self) -> str:
        return prices.dollars(self.cost)


def estimate(checks: Sequence[Check], draft: Draft) -> Estimate:
    sides = [LIVE, draft] if draft else [LIVE]
    if settings.PARLOIR_MODE == "search":
        return Estimate(len(checks) * len(sides), 0, 0)
    past = CheckResult.objects.judged().filter(subject__in=[each.pk for each in checks if each.pk])
    past = past.filter(tokens__prompt__gt=0).order_by("subject_id", "-pk").distinct("subject_id")
    last = dict(past.values_list("subject", "tokens"))
    passages = settings.PARLOIR_PASSAGE_CHARACTERS // BYTES_PER_TOKEN // 2
    usual = asdict(Meter(INSTRUCTION + passages, OUTPUT, THOUGHTS))

    meters = defaultdict(list)
    for check in checks:
        for side in sides:
            model = side.model or (check.assistant.model if check.assistant else "")
            meters[model].append(Meter(**last.get(check.pk, usual)))
    costs = []
    for model, all_of in meters.items():
        # Priced as one average answer, since a long prompt can have a rate of its own.
        mean = Meter(**{k: sum(getattr(m, k) for m in all_of) // len(all_of) for k in usual})
        price = prices.cost(chat_model(model).name, mean)
        costs.append(None if price is None else float(price) * len(all_of))
    tokens = sum(meter.total for all_of in meters.values() for meter in all_of)
    return Estimate(len(checks) * len(sides), tokens, total(costs))


def total(costs: Sequence[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs))
