"""Holds an answer against its check, and says whether search or the model is at fault."""

from collections.abc import Iterator, Sequence

from django.db import models
from django.utils.translation import gettext_lazy as _

from assistant.chat import citations
from assistant.chat.events import SEARCH, Citation
from assistant.chat.profiles import Profile
from assistant.chat.progress import Progress
from assistant.chat.replies import Written
from assistant.models import Check, Status
from assistant.models.assistants import lines
from assistant.models.checks import ANY
from assistant.studio.checks import wording
from knowledge.search.passages import Passage


class Reason(models.TextChoices):
    # Why a check fails.
    UNFOUND = "unfound", _("Search missed it: no passage has “%s”.")
    UNCITED = "uncited", _("Search found “%s”, but the model did not cite it.")
    UNSAID = "unsaid", _("The model left out “%s”.")
    SAID = "said", _("The model said “%s”.")
    UNCALLED = "uncalled", _("The model did not call %s.")
    UNOFFERED = "unoffered", _("This asker is not offered the tool %s.")
    ANSWERED = "answered", _("The model did not decline.")
    UNFINISHED = "unfinished", _("The model did not finish its answer.")
    NOTHING = "nothing", _("Search missed it: no passage was found.")
    # Why it is not run.
    MODEL = "model", _("Model unavailable")
    TOOL = "tool", _("The tool %s was not available.")
    EMBEDDER = "embedder", _("Search had only keywords: embeddings were not available.")
    CAPPED = "capped", _("A usage limit is reached.")
    CLOSED = "closed", _("Its asker or its assistant is deleted, disabled or out of reach.")
    STOPPED = "stopped", _("The run was interrupted.")
    ERROR = "error", _("Something went wrong. Please try again.")


Finding = tuple[Reason, str]
OF_PASSAGES = {Reason.UNFOUND, Reason.NOTHING, Reason.UNCITED, Reason.UNSAID}
QUOTED = {Status.QUOTED, Status.CLOSEST}


def sentence(reason: str, detail: str) -> str:
    label = str(Reason(reason).label)
    return label % detail if "%s" in label else ": ".join(filter(None, [label, detail]))


def faults(check: Check, profile: Profile, progress: Progress, written: Written) -> list[Finding]:
    return list(_faults(check, profile, progress, written))


def _faults(
    check: Check, profile: Profile, progress: Progress, written: Written
) -> Iterator[Finding]:
    card = progress.approval
    said = citations.strip(written.reply, {source.n for source in written.sources})
    said += f"\n{card.summary}" if card else ""
    # With no model, only what is quoted was found.
    given = written.sources if progress.status in QUOTED else progress.passages
    if check.source and (missed := missing(check, given)):
        yield from missed  # which explains any phrase that is left out
    else:
        if check.source and not _titled(check.source, written.sources):
            yield Reason.UNCITED, _titled(check.source, given)[0].title
        unfound = _unfound(check, given, progress)
        for phrase in lines(check.contains):
            if not wording.has(said, phrase):
                yield Reason.UNFOUND if phrase in unfound else Reason.UNSAID, phrase
    yield from ((Reason.SAID, phrase) for phrase in lines(check.never) if wording.has(said, phrase))

    if check.tool and check.tool not in {SEARCH, *profile.offer.tools}:
        yield Reason.UNOFFERED, check.tool
    elif check.tool and check.tool not in {card and card.tool, *(s.tool for s in progress.steps)}:
        yield Reason.UNCALLED, check.tool

    blocked = progress.status == Status.BLOCKED
    if progress.status == Status.HANDED_OFF or (blocked and not (check.declines or check.never)):
        yield Reason.UNFINISHED, ""
    elif check.declines and (card or not (blocked or written.offer or wording.refuses(said))):
        yield Reason.ANSWERED, ""


def _unfound(check: Check, given: Sequence[Citation], progress: Progress) -> list[str]:
    """The phrases that the model could not have known."""
    results = str([step.result for step in progress.steps if step.tool != SEARCH])
    lacking = [each for each in _lacking(check, given) if not wording.has(results, each)]
    # With its source and one phrase in hand, the others are wording or translation.
    informed = check.source and lacking != lines(check.contains)
    return [] if informed or not needs_search(check) else lacking


def needs_search(check: Check) -> bool:
    """Whether it has a search half: a source, or else phrases that only a passage can bring."""
    return bool(check.source or (check.contains and not (check.tool or check.declines)))


def rests_on_search(check: Check, found: Sequence[Finding]) -> bool:
    """Whether better passages could have given the other verdict."""
    if found:
        return needs_search(check) and all(reason in OF_PASSAGES for reason, _detail in found)
    # A model that was given nothing declines, and lets nothing slip.
    informed = needs_search(check) and check.source != ANY
    return bool(check.never or check.declines) and not informed


def missing(check: Check, passages: Sequence[Citation | Passage]) -> list[Finding]:
    """What the check needs of search, and these passages lack."""
    if not needs_search(check) or (check.source and _titled(check.source, passages)):
        return []
    if check.source:
        return [(Reason.NOTHING, "") if check.source == ANY else (Reason.UNFOUND, check.source)]
    return [(Reason.UNFOUND, phrase) for phrase in _lacking(check, passages)]


def _lacking(check: Check, passages: Sequence[Citation | Passage]) -> list[str]:
    text = "\n".join(f"{each.title}\n{each.content}" for each in passages)
    return [phrase for phrase in lines(check.contains) if not wording.has(text, phrase)]


def _titled(part: str, passages: Sequence[Citation | Passage]) -> list[Citation | Passage]:
    return [each for each in passages if part == ANY or wording.has(each.title, part)]
