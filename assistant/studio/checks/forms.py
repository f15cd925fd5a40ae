"""The forms that edit a check, import a file of them, and start a run."""

import uuid
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from assistant.chat.events import SEARCH
from assistant.models import Check
from assistant.models.checks import Who
from assistant.studio import trial
from assistant.studio.checks import files, records
from assistant.studio.checks.asking import Draft
from prompts import languages
from prompts.models import Prompt


def _languages() -> list[tuple[str | None, Any]]:
    named = [(languages.normalise(code), name) for code, name in settings.LANGUAGES]
    return [("", _("That of the question")), *named]


class CheckForm(forms.ModelForm):
    lang = forms.ChoiceField(label=_("Language"), choices=_languages, required=False)

    class Meta:
        help_texts = {"asker": _("Any admin who may ask this way can read the check.")}

    def clean(self) -> dict[str, Any]:
        values, asker = self.cleaned_data, self.cleaned_data.get("asker")
        for name in (Who.GROUP.value, Who.USER.value):
            if asker != name:
                values[name] = None
            elif not (values.get(name) or name in self.errors):
                self.add_error(name, forms.Field.default_error_messages["required"])
        if asker != Who.USER and values.get("tool") not in {None, "", SEARCH}:
            self.add_error("tool", _("Only a user has tools."))
        for name in {"question", "contains", "never"} & values.keys():
            values[name] = values[name].replace("\r\n", "\n")
        return values


class ImportForm(forms.Form):
    file = forms.FileField(label=_("File"), allow_empty_file=True)

    def __init__(self, actor: Any, *args: Any) -> None:
        super().__init__(*args)
        self.actor = actor

    def clean_file(self) -> list[Check]:
        read = files.read(self.cleaned_data["file"].read(files.LARGEST + 1))
        return [check for _line, check in records.checks_from(read, self.actor)]


class RunForm(forms.Form):
    """A draft takes the right to make it live: that of editing prompts, or assistants."""

    key = forms.UUIDField(widget=forms.HiddenInput, required=False)
    checks = forms.RegexField(r"^\d{1,18}(,\d{1,18})*$", widget=forms.HiddenInput, required=False)
    prompt = forms.ModelChoiceField(Prompt.objects.all(), widget=forms.HiddenInput, required=False)
    text = trial.TextField(widget=forms.HiddenInput)
    model = forms.CharField(label=_("Compare with another model"), max_length=100, required=False)
    # The model that the page gave the cost of. With another, it gives the cost again.
    estimated = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, actor: Any, data: Any) -> None:
        super().__init__(data)
        self.actor = actor

    @property
    def allowed(self) -> bool:
        needs = {"prompt": "prompts.change_prompt", "model": "assistant.change_assistant"}
        return self.actor.has_perms([needs[name] for name in needs if self.data.get(name)])

    def chosen(self) -> list[Check]:
        checks = Check.objects.shown_to(self.actor).select_related("assistant").defer("vector")
        if keys := self.cleaned_data["checks"]:
            checks = checks.filter(pk__in=keys.split(","))
        if prompt := self.cleaned_data["prompt"]:
            checks = checks.filter(assistant=prompt.assistant_id)
        return list(checks)

    def draft(self) -> Draft:
        values = self.cleaned_data
        layers = {values["prompt"].layer: values["text"]} if values["prompt"] else {}
        return Draft(layers, values["model"])

    def again(self) -> "RunForm":
        """As it goes back with its estimate, ready to start one run."""
        data = {name: self.data.get(name, "") for name in self.fields}
        return RunForm(self.actor, data | {"key": uuid.uuid4(), "estimated": data["model"]})
