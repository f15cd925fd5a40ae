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
from rest_framework.exceptions import Throttled

from assistant.chat import profiles, retrieval, spend
from assistant.chat.answer import Answering
from assistant.backoffice.waiting import wait_for
from assistant.chat.progress import Exchange
from assistant.gemini import Misconfigured
from assistant.models import ToolCall, Turn
from assistant.chat.question import Asker, Question
from assistant.situation import Situation
from prompts import languages
from prompts.assembly import live_layers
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
    layer, form = get_object_or_404(Prompt, pk=pk).layer, TrialForm(request.POST)
    context: dict[str, Any] = {}
    if not form.is_valid():
        context["errors"] = [f"{field.label}: {error}" for field in form for error in field.errors]
    else:
        try:
            context["results"] = _compare(cast(User, request.user), layer, **form.cleaned_data)
        except Misconfigured as error:
            context["errors"] = [error]
        except Throttled:
            context["errors"] = [_("Today's usage limit is reached.")]
    return render(request, "studio/trial.html", context)


def _compare(
    user: User, layer: str, *, text: str, question: str, asker: str, lang: str
) -> list[tuple[Any, Turn, Answering]]:
    staff = asker == "staff"
    profile = wait_for(profiles.staff, user) if staff else profiles.visitor()
    asked = Question(Asker(user if staff else None), languages.normalise(lang) or "", question)
    live = live_layers()
    pair = [
        Answering(asked, Situation(profile, layers), Exchange())
        for layers in (live, replace(live, **{layer: text}))  # type: ignore[arg-type]
    ]
    wait_for(_answer, pair, Asker(user))
    results = []
    for label, answering in zip([_("Live version"), _("Draft")], pair, strict=True):
        answering.fill(turn := Turn())
        results.append((label, turn, answering))
        _audit(user, answering)
    return results


def _audit(user: User, answering: Answering) -> None:
    """Read tools really ran, with this user's rights."""
    ToolCall.objects.bulk_create(
        ToolCall(
            user=user,
            username=user.get_username(),
            tool=result.step.tool,
            args=result.step.args,
            outcome=ToolCall.Outcome.OK if result.step.ok else ToolCall.Outcome.FAILED,
            duration_ms=result.ms,
        )
        for result in answering.toolbox.ran
    )


async def _answer(pair: list[Answering], payer: Asker) -> None:
    """A sensitive call only ever gets as far as asking for confirmation, which nobody can give."""

    async def run(answering: Answering) -> None:
        async with spend.metered(payer, settings.GEMINI_MODEL, "trial") as answering.meter:
            async for _event in answering.events():
                pass

    # Both finish, and are counted, before either's failure is raised.
    for outcome in await asyncio.gather(*map(run, pair), return_exceptions=True):
        if outcome:
            raise outcome
