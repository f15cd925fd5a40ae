"""Tries a draft of a prompt beside the live one. No turn is stored, and no sensitive tool runs."""

import asyncio
from dataclasses import replace
from typing import Any, cast

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from assistant.chat import assistants, replies, retrieval, spend, turns
from assistant.chat.answer import answer
from assistant.chat.errors import Capped, NotFound
from assistant.chat.profiles import Profile, profile_of
from assistant.chat.progress import Progress
from assistant.chat.question import Asker, Question
from assistant.database import visit, wait_for
from assistant.llm import Misconfigured
from assistant.models import Turn
from assistant.service import chat_model
from prompts import languages
from prompts.models import Prompt


class TextField(forms.CharField):
    """A layer's text, with the same line ends whichever browser sent it."""

    widget = forms.Textarea({"dir": "auto", "rows": 9})

    def __init__(self, **options: Any) -> None:
        limit = Prompt._meta.get_field("text").max_length
        super().__init__(required=False, max_length=limit, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class TrialForm(forms.Form):
    text = TextField(label=_("Text"))
    question = forms.CharField(
        label=_("Question"), max_length=retrieval.MAX_QUERY, widget=forms.TextInput({"dir": "auto"})
    )
    asker = forms.ChoiceField(
        label=_("Ask as"), choices=[("staff", _("Staff")), ("visitor", _("Visitor"))]
    )
    lang = forms.ChoiceField(label=_("Language"), choices=settings.LANGUAGES)


def own_language() -> str:
    return languages.normalise(get_language() or "") or languages.DEFAULT


@require_POST
def view(request: HttpRequest, pk: int) -> HttpResponse:
    if not request.user.has_perm("prompts.change_prompt"):
        raise PermissionDenied
    prompt, form = get_object_or_404(Prompt, pk=pk), TrialForm(request.POST)
    context: dict[str, Any] = {}
    if not form.is_valid():
        context["errors"] = [f"{field.label}: {error}" for field in form for error in field.errors]
    else:
        try:
            context["results"] = _compare(cast(User, request.user), prompt, **form.cleaned_data)
        except Misconfigured as error:
            context["errors"] = [error]
        except NotFound:
            context["errors"] = [_("This assistant is not open to you.")]
        except Capped:
            context["errors"] = [_("The usage limit is reached.")]
    return render(request, "studio/trial.html", context)


def _compare(
    user: User, prompt: Prompt, *, text: str, question: str, asker: str, lang: str
) -> list[tuple[Any, Turn, Progress]]:
    who = Asker(user if asker == "staff" else None)
    asked = Question(who, languages.normalise(lang) or "", question)
    setup = assistants.by_id(who.user, prompt.assistant_id)
    if not setup or (who.user and not setup.admitted):  # its tools are not for this editor
        raise NotFound
    live = wait_for(profile_of, who.user, setup)
    draft = replace(live, layers=replace(live.layers, **{prompt.layer: text}))  # type: ignore[arg-type]

    async def both() -> list[Any]:
        # Both finish, and are counted, before either's failure is raised.
        trials = (attempt(asked, profile, Progress(), user, "trial") for profile in (live, draft))
        return await asyncio.gather(*trials, return_exceptions=True)

    results = []
    for label, progress in zip([_("Live version"), _("Draft")], wait_for(both), strict=True):
        if isinstance(progress, BaseException):
            raise progress
        turns.fill(turn := Turn(), progress, replies.write(progress))
        results.append((label, turn, progress))
    return results


async def attempt(
    question: Question, profile: Profile, progress: Progress, payer: User | None, feature: str
) -> Progress:
    """Answer for nobody. A sensitive call only gets as far as its card, which nobody can confirm.

    With no `payer`, the site pays.
    """
    metered = spend.metered(
        Asker(payer) if payer else None, chat_model(profile.model).name, feature, profile.assistant
    )
    try:
        async with metered as progress.leg.meter:
            async for _event in answer(question, profile, progress):
                pass
    finally:  # reads really ran, and the audit list says on whose account
        if progress.leg.finished and (caller := payer or question.asker.user):
            await visit(turns.record_calls, caller, progress, None)
    return progress
