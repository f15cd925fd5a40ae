"""The admin site: its menu, with the dashboard as its first page."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import path

# What the assistant's keepers use daily comes first. Tool apps follow, then accounts.
FIRST, LAST = ["assistant", "knowledge", "prompts"], ["auth", "knox", "axes"]
UNLISTED = {"procrastinate"}


class Site(admin.AdminSite):
    site_title = site_header = "Parloir"
    site_url = "/me/ai"
    index_template = "admin/assistant/dashboard.html"

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = {app["app_label"]: app for app in super().get_app_list(request, app_label)}
        others = [label for label in apps if label not in {*FIRST, *LAST, *UNLISTED}]
        return [apps[label] for label in [*FIRST, *others, *LAST] if label in apps]

    # The site is built before the models are loaded, hence the imports in these two methods.

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        from assistant.backoffice import dashboard

        return super().index(request, dashboard.context(request))

    def get_urls(self) -> list[Any]:
        from assistant.backoffice import connection

        test = path("test-connection/", self.admin_view(connection.view), name="test_connection")
        return [test, *super().get_urls()]
