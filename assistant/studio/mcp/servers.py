"""Adding an MCP server. Saving one tests the connection, and lists its tools."""

import re
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from assistant.database import wait_for
from assistant.models import McpServer
from assistant.studio.mcp.base import ForSuperusers
from assistant.studio.mcp.tools import Review
from assistant.tools.mcp import catalogue, extra
from knowledge.secrets import SecretForm

LIMITS = _("Row security does not reach into this server, and all users share its secret.")
# The protocol's own, and ours.
TAKEN = r"accept.*|connection|content-.*|cookie|host|mcp-.*|parloir-.*|transfer-encoding"


class ServerForm(SecretForm):
    class Meta:
        help_texts = {
            "address": _("A Streamable HTTP endpoint, such as https://tickets.example.org/mcp."),
            "header": _("The secret's header. Empty means Authorization: Bearer."),
        }
        widgets = {
            name: forms.TextInput({"dir": "ltr", "autocapitalize": "none", "class": "vTextField"})
            for name in ("name", "address", "header")
        }

    def clean_address(self) -> str:
        address = self.cleaned_data["address"]
        try:
            url = urlsplit(address)
            valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            valid = False
        if not valid or " " in address or not address.isprintable():
            raise forms.ValidationError(_("Enter a valid URL."))
        if "@" in url.netloc:
            raise forms.ValidationError(_("Take the username and password out of the address."))
        return address

    def clean_header(self) -> str:
        name = self.cleaned_data["header"]
        if not re.fullmatch(r"[A-Za-z0-9_-]*", name) or re.fullmatch(TAKEN, name.lower()):
            raise forms.ValidationError(_("Enter a valid value."))
        return name

    def clean_new_secret(self) -> str:
        if not self.cleaned_data["new_secret"].isascii():  # a header could not carry it
            raise forms.ValidationError(_("Enter a valid value."))
        return self.cleaned_data["new_secret"]

    def clean(self) -> dict[str, Any]:
        if not self.instance.pk and not extra.installed():
            self.add_error(None, extra.MISSING)
        return super().clean()


@admin.register(McpServer)
class ServerAdmin(ForSuperusers):
    form = ServerForm
    change_form_template = "studio/mcp_server.html"
    list_display = ["name", "address", "trusted", "state"]

    def get_fieldsets(self, request: HttpRequest, obj: McpServer | None = None) -> Any:
        forget = ["forget_secret"] if obj and obj.secret else []
        fields = ["name", "address", "new_secret", *forget, "trusted"]
        more = ["header", "timeout", *(["public_key"] if obj else [])]
        return [
            (None, {"fields": fields, "description": LIMITS}),
            (_("Advanced"), {"fields": more, "classes": ["collapse"]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: McpServer | None = None) -> Any:
        return ["name", "public_key"] if obj else []

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if not extra.installed():
            context["missing"] = extra.MISSING
        elif server := context["original"]:
            context["reviews"] = [Review(tool) for tool in server.tools.all()]
        context["show_save_and_add_another"] = context["show_save_and_continue"] = False
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: McpServer, form: Any, change: bool) -> None:
        if change and "address" in form.changed_data:  # it may be another party altogether
            obj.trusted = obj.trusted and "trusted" in form.changed_data
            for tool in obj.tools.all():
                catalogue.suspend(tool)
                tool.save()
            messages.warning(request, _("The address changed: review its trust and its tools."))
        super().save_model(request, obj, form, change)
        transaction.on_commit(partial(self._test, request, obj))

    def _test(self, request: HttpRequest, server: McpServer) -> None:
        if not wait_for(catalogue.check, server):  # the page shows a failure
            count = server.tools.filter(listed=True).count()
            messages.success(request, _("Connected. Tools: %d.") % count)

    def response_change(self, request: HttpRequest, obj: McpServer) -> HttpResponse:
        return redirect("admin:assistant_mcpserver_change", obj.pk)

    def response_add(self, request: HttpRequest, obj: McpServer, *args: Any) -> HttpResponse:
        return self.response_change(request, obj)

    @admin.display(description=_("state"))
    def state(self, server: McpServer) -> str:
        kind, label = ("failed", _("Not available")) if server.error else ("ok", _("Connected"))
        return format_html('<span class="badge {}">{}</span>', kind, label)

    @admin.display(description=_("public key"))
    def public_key(self, server: McpServer) -> str:
        from assistant.tools.mcp import identity  # joserfc would slow every start

        note = _("With it, the server can verify who is asking, from the %s header.")
        key = identity.public_key(server)
        return format_html('{}<pre dir="ltr">{}</pre>', note % identity.HEADER, key)
