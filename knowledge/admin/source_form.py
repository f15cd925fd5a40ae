"""The form of a saved source. Whoever fills it in reaches no further than their own rights."""

import os
import re
from ipaddress import ip_address
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from knowledge.importing.limits import Refused
from knowledge.importing.storing import NOTHING_PUBLIC
from knowledge.models import Audience, Source
from knowledge.secrets import SecretForm
from knowledge.sources import disk, saved
from knowledge.sources.bounds import Bounds, permitted
from knowledge.sources.site import addresses, guard, nesting

# To change one of these is to choose what the server reads.
REACH = {"address", "include", "exclude", "username", "header", "new_secret", "forget_secret"}
PATHS = _("One on each line, such as news or *.pdf.")
PRIVATE = _("This address is private. An operator can list its host in PARLOIR_PRIVATE_SITES.")
BEYOND = _("This takes rights that you lack: to publish, or to edit the documents concerned.")


def _ltr(widget: type[forms.Widget], **attrs: Any) -> Any:
    return widget({"dir": "ltr", "spellcheck": "false", "autocomplete": "off", **attrs})


class SourceForm(SecretForm):
    user: User  # Admin sets it.

    address = forms.CharField(
        label=_("Address"),
        help_text=_("A website, such as https://example.org/help/, or a folder on the server."),
        max_length=1000,
        widget=_ltr(forms.TextInput),
    )

    class Meta:
        help_texts = {
            "audience": _("For new documents. Changing it to staff also withdraws the others."),
            "include": PATHS,
            "base_url": _("Citations open this address, followed by the file's path."),
            "header": _("With no username, the token is sent in this header, or in Authorization."),
        }
        widgets = {
            "include": _ltr(forms.Textarea, rows=3),
            "exclude": _ltr(forms.Textarea, rows=3),
            "username": _ltr(forms.TextInput),
            "header": _ltr(forms.TextInput),
        }

    def clean_address(self) -> str:
        text, source = self.cleaned_data["address"], self.instance
        if source.pk and text == source.address:
            return text
        if not source.pk:
            source.kind = Source.Kind.FOLDER if text.startswith("/") else Source.Kind.SITE
        return _folder(text) if source.kind == Source.Kind.FOLDER else _site(text)

    def clean_header(self) -> str:
        name = self.cleaned_data["header"]
        if not re.fullmatch(r"[A-Za-z0-9_-]*", name) or name.lower() == "host":
            raise forms.ValidationError(_("Enter a valid value."))
        return name

    def clean(self) -> dict[str, Any]:
        source, had_secret = self.instance, bool(self.instance.secret)
        data = super().clean()
        if self.errors:
            return data
        # Until this transaction ends, no other form can save a source that this one has not seen.
        home = Source.built_in(Source.Kind.FOLDER)
        Source.objects.select_for_update(no_key=True).get(pk=home.pk)
        chosen = {name: data[name] for name in ("address", "audience", "collection")}
        paths = {name: data[name] for name in ("include", "exclude")}
        after = Source(pk=source.pk, kind=source.kind, **chosen, **paths)
        if rival := _rival(after):
            self.add_error("address", _("Another source reads this: %s") % rival)
        if not self._within_rights(after):
            self.add_error(None, BEYOND)
        if after.audience == Audience.PUBLIC:
            if after.collection.restricted:
                self.add_error("audience", NOTHING_PUBLIC)
            elif source.audience == Audience.PUBLIC and source.secret and not had_secret:
                self.add_error("audience", _("A site that needs a password starts with staff."))
        if source.kind == Source.Kind.SITE and REACH.intersection(self.changed_data):
            source.trusted = False
            if _is_private(after.address):
                self.add_error("address", PRIVATE)
        return data

    def _within_rights(self, after: Source) -> bool:
        before = self.instance
        wider = before.pk and not after.collection.is_within(before.collection)
        may_publish = self.user.has_perm("knowledge.publish_document")
        concerned = [after, *(o for o, path in nesting.around(after) if path not in o.excluded)]
        return all(saved.may_manage(self.user, s) for s in concerned) and (may_publish or not wider)


def _folder(text: str) -> str:
    try:
        folder = permitted(text)
    except Refused as refusal:
        raise forms.ValidationError(str(refusal)) from None
    if not os.path.isdir(folder):  # noqa: PTH112  Path.is_dir raises where access is denied.
        raise forms.ValidationError(_("There is no such folder."))
    return disk.key_of(folder)


def _site(text: str) -> str:
    text = text if "://" in text else f"https://{text}"
    if re.match(r"[^/]*//[^/?#]*@", text):
        raise forms.ValidationError(_("Take the username and password out of the address."))
    url = addresses.parse(text)
    if not url or not re.fullmatch(r"[\w.:-]+", url.raw_host or ""):
        raise forms.ValidationError(_("Enter a valid URL."))
    return str(url)


def _is_private(address: str) -> bool:
    """As far as the address tells. A run checks what a name resolves to."""
    url = addresses.parse(address)
    if not url or guard.is_listed(url):
        return False
    try:
        return not guard.is_public(str(ip_address(url.host or "")))
    except ValueError:
        return url.host == "localhost"


def _rival(source: Source) -> Source | None:
    """A file under two sources would go to the readers of whichever ran first."""
    others = Source.saved().filter(kind=source.kind).exclude(pk=source.pk)
    if source.kind == Source.Kind.FOLDER:
        return next((each for each in others if Bounds(source).overlaps(Bounds(each))), None)
    return nesting.rival(source)
