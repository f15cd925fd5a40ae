"""Puts a check's question to the real `answer`, as its asker, and writes down how that went."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TypeVar

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import translation

from assistant.chat import assistants, prices, replies, turns
from assistant.chat.assistants import Setup
from assistant.chat.errors import Capped, Deactivated
from assistant.chat.events import SEARCH
from assistant.chat.profiles import Profile, profile_of
from assistant.chat.progress import Progress
from assistant.chat.question import Asker, Question
from assistant.database import visit
from assistant.llm import Misconfigured
from assistant.models import DEGRADED, Check, CheckResult, Turn
from assistant.models.checks import Who
from assistant.service import chat_model
from assistant.studio import trial
from assistant.studio.checks import judging
from assistant.studio.checks.judging import Finding, Reason
from knowledge.search import freshness
from prompts import languages

logger = logging.getLogger(__name__)

FEATURE = "check"
KEPT = ("status", "reply", "html", "sources", "steps")
Outcome = CheckResult.Outcome
T = TypeVar("T")


@dataclass(frozen=True)
class Draft:
    """How a set-up differs from the live one."""

    layers: Mapping[str, str] = field(default_factory=dict)
    model: str = ""

    def __bool__(self) -> bool:
        return bool(self.layers or self.model)

    def applied_to(self, live: Profile) -> Profile:
        layers = replace(live.layers, **self.layers)  # type: ignore[arg-type]
        return replace(live, layers=layers, model=self.model or live.model)


LIVE = Draft()


async def each_of(items: Iterable[T], work: Callable[[T], Awaitable[None]]) -> None:
    """In order, a few at once."""
    left = iter(items)

    async def take() -> None:
        for item in left:
            await work(item)

    async with asyncio.TaskGroup() as group:
        for _place in range(settings.PARLOIR_CHECKS_AT_ONCE):
            group.create_task(take())


def setup_of(check: Check) -> Setup | None:
    """None if the check has lost its asker or its assistant: no other ever takes their place."""
    if check.asker in {Who.VISITOR, Who.USER}:
        user = _user(check)
        if check.asker == Who.USER and not (user and user.is_active):
            return None
        setup = assistants.by_id(user, check.assistant_id)
        return setup if setup and setup.usable else None
    if check.asker == Who.GROUP and not check.group:
        return None
    groups = [check.group] if check.group and check.asker == Who.GROUP else []
    setup = assistants.for_member(groups, check.assistant_id)
    return setup if setup and setup.usable else None


def blank(check: Check) -> CheckResult:
    """A result that is as private as its check is now."""
    result = CheckResult(asker=check.asker, group_id=check.group_id, user_id=check.user_id)
    result.origins = [*check.origins]
    return result


async def ask(check: Check, draft: Draft, payer: User | None) -> CheckResult:
    """The result is not saved. Whatever goes wrong on the way makes it "not run"."""
    result, progress = blank(check), Progress()
    result.outcome = Outcome.NOT_RUN
    try:
        with translation.override(languages.locale(_language(check))):
            result.reasons = await _ask(check, draft, payer, result, progress)
    except Capped:
        result.reasons = [(Reason.CAPPED, "")]
    except Deactivated:
        result.reasons = [(Reason.CLOSED, "")]
    except Misconfigured as error:
        result.reasons = [(Reason.MODEL, f"{draft.model} · {error}" if draft.model else str(error))]
    except Exception:
        logger.exception("A check could not be run.")
        result.reasons = [(Reason.ERROR, "")]
    result.origins = sorted({*result.origins, *progress.origins})
    return result


async def _ask(
    check: Check, draft: Draft, payer: User | None, result: CheckResult, progress: Progress
) -> list[Finding]:
    if not (setup := await visit(_prepare, check)):
        return [(Reason.CLOSED, "")]
    user = _user(check)
    profile = draft.applied_to(await profile_of(user, setup))
    if check.asker in {Who.STAFF, Who.GROUP}:  # tools need a user, so these have none
        calls = settings.PARLOIR_MODEL_CALLS_STAFF
        profile = replace(profile, guardrail="", model_calls=calls)

    question = Question(Asker(user), _language(check), check.question, auto=not check.lang)
    started = time.monotonic()
    await trial.attempt(question, profile, progress, payer, FEATURE)
    result.ms = round(1000 * (time.monotonic() - started))
    return await visit(_judge, check, profile, progress, result)


def _language(check: Check) -> str:
    return check.lang or languages.guess(check.question) or languages.DEFAULT


def _user(check: Check) -> User | None:
    return check.user if check.asker == Who.USER else None


def _prepare(check: Check) -> Setup | None:
    freshness.latest()
    return setup_of(check)


def _judge(
    check: Check, profile: Profile, progress: Progress, result: CheckResult
) -> list[Finding]:
    meter = progress.leg.meter
    result.tokens = asdict(meter)
    cost = prices.cost(chat_model(profile.model).name, meter)
    result.cost = None if cost is None else float(cost)
    if outage := _outage(check, profile, progress):
        return [outage]
    turns.fill(turn := Turn(), progress, written := replies.write(progress))
    result.answer = {name: getattr(turn, name) for name in KEPT}
    result.answer["card"] = progress.approval.summary if progress.approval else ""

    faults = judging.faults(check, profile, progress, written)
    searched = any(step.tool == SEARCH for step in progress.steps)
    hampered = searched and progress.leg.knowledge_version is None
    if hampered and judging.rests_on_search(check, faults):
        return [(Reason.EMBEDDER, "")]
    result.outcome = Outcome.FAILED if faults else Outcome.PASSED
    return faults


def _outage(check: Check, profile: Profile, progress: Progress) -> Finding | None:
    if progress.status in DEGRADED or (check.tool and progress.status in judging.QUOTED):
        why = progress.leg.last_call
        return Reason.MODEL, why if isinstance(why, str) else ""
    if check.tool in profile.offer.undecided:
        return Reason.TOOL, check.tool
    return next(((Reason.TOOL, e.step.tool) for e in progress.leg.finished if e.outage), None)
