"""The admin site: its menu, with the dashboard as its first page."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import path
from django.utils.text import capfirst
from django.utils.translation import gettext
from django.views.i18n import JavaScriptCatalog

from config.admin.history import WholeHistory
from config.admin.repeats import AddsOnce
from config.admin.stale import Guard
from config.library_strings import IN_SCRIPTS

# What is used daily comes first. Tool apps follow, then accounts.
RANKS = {"assistant": -2, "knowledge": -1, "auth": 1}
LISTED_UNDER = {"prompts": "assistant", "knox": "auth", "axes": "auth"}
WITH_ACCOUNTS = {"Identity", "SignInLimit"}


class Catalogue(JavaScriptCatalog):
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        ours = {text: gettext(text) for text in IN_SCRIPTS if gettext(text) != text}
        return context | {"catalog": ours | context["catalog"]}


class Site(admin.AdminSite):
    site_title = site_header = "Parloir"
    site_url = "/me/ai"
    index_template = "insights/dashboard.html"

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        base = admin_class or admin.ModelAdmin
        if not issubclass(base, Guard):
            base = type(
                base.__name__,
                (Guard, AddsOnce, WholeHistory, base),
                {"__module__": base.__module__},
            )
        super().register(model_or_iterable, base, **options)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = {app["app_label"]: app for app in super().get_app_list(request, app_label)}
        for entry in (model for app in apps.values() for model in app["models"]):
            entry["name"] = capfirst(self.get_model_admin(entry["model"]).opts.verbose_name_plural)
        if app_label is None:
            apps.pop("procrastinate", None)  # the job queue is for operators, who know its address
        for label, host in LISTED_UNDER.items():
            if label in apps and host in apps:
                apps[host]["models"] += apps.pop(label)["models"]
        if "assistant" in apps and "auth" in apps:
            for model in [
                m for m in apps["assistant"]["models"] if m["object_name"] in WITH_ACCOUNTS
            ]:
                apps["assistant"]["models"].remove(model)
                apps["auth"]["models"].append(model)
        return sorted(apps.values(), key=lambda app: RANKS.get(app["app_label"], 0))

    def i18n_javascript(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return Catalogue.as_view(packages=["django.contrib.admin"])(request)

    # The site is built before the models are loaded, hence the imports in these two methods.

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        from assistant.insights import dashboard

        return super().index(request, dashboard.context(request))

    def get_urls(self) -> list[Any]:
        from assistant.studio import doctor

        test = path("test-connection/", self.admin_view(doctor.view), name="test_connection")
        return [test, *super().get_urls()]
