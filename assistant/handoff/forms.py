"""The form under a hand-off's transcript."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

ACTIONS = ("reply", "reply_and_close", "assign", "close", "reopen")


class HandoffForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in ACTIONS])
    seen = forms.IntegerField(help_text="The last turn that the page showed.")
    text = forms.CharField(
        label=_("Your reply"),
        max_length=10_000,
        required=False,
        widget=forms.Textarea({"rows": 6, "dir": "auto"}),
    )
    assignee = forms.ModelChoiceField(
        User.objects.none(), label=_("Assigned to"), required=False, empty_label=_("Nobody")
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        backend = "django.contrib.auth.backends.ModelBackend"
        able = User.objects.with_perm("assistant.change_handoff", backend=backend)
        field: Any = self.fields["assignee"]
        field.queryset = able.filter(is_staff=True).order_by("username")

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if not text and self.cleaned_data.get("action", "").startswith("reply"):
            raise forms.ValidationError(self.fields["text"].error_messages["required"])
        return text.replace("\r\n", "\n")
