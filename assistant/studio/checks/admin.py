"""Checks in admin: the list, the form, files in and out, and making one from a question."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import models
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from assistant.accounts.rights import groups_of
from assistant.conversations.records import Choice
from assistant.models import Check, CheckResult, CheckRun
from assistant.models.assistants import several
from assistant.studio.checks import files, jobs, making, pages, records, runs, saving
from assistant.studio.checks.forms import CheckForm, ImportForm

RUNS_LISTED = 5
FORMATS = {
    "csv": (files.write_sheet, "text/csv; charset=utf-8"),
    "jsonl": (files.write_lines, "application/jsonl; charset=utf-8"),
}


class Search(Choice):
    title, parameter_name = _("search"), "search"
    options = {"lost": (_("No longer found"), Q(lost=True))}


@admin.register(Check)
class CheckAdmin(admin.ModelAdmin):
    change_list_template = "studio/checks/list.html"
    form = CheckForm
    actions = ["run", "export"]
    list_display = ["wording", "asked_by", "verdict", "search"]
    list_filter = [Search]
    list_per_page = 50
    radio_fields = {"asker": admin.HORIZONTAL}
    search_fields = ["question"]
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()
    formfield_overrides = {
        models.TextField: {"widget": forms.Textarea({"rows": 2, "cols": 60, "dir": "auto"})}
    }

    class Media:
        css = {"all": ["studio/checks.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        results = CheckResult.objects.shown_to(request.user).filter(subject=OuterRef("pk"))
        live = results.filter(drafted=False, run__created_at__gte=OuterRef("edited_at"))
        last = live.exclude(outcome=CheckResult.Outcome.WAITING).order_by("-pk")
        checks = Check.objects.shown_to(request.user).select_related("user", "group", "assistant")
        return checks.annotate(outcome=Subquery(last.values("outcome")[:1]))

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        """The menu lists them only once there is one."""
        perms = super().get_model_perms(request)
        return perms if any(perms.values()) and Check.objects.exists() else {}

    def has_run_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(runs.PERMISSION)

    def get_urls(self) -> list[Any]:
        routes = [
            ("make/<int:turn>/", self.make_view, "make"),
            ("import/", self.import_view, "import"),
            ("export.<slug:kind>", self.export_view, "export"),
            ("run/", pages.start, "start"),
            ("run/<uuid:key>/", pages.show, "run"),
            ("run/<uuid:key>/stop/", pages.stop, "stop"),
        ]
        guarded: Any = self.admin_site.admin_view
        own = [path(url, guarded(view), name=f"assistant_check_{n}") for url, view, n in routes]
        return [*own, *super().get_urls()]

    # The list.

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        shown = CheckResult.objects.shown_to(request.user).filter(run=OuterRef("pk"))
        recent = CheckRun.objects.filter(Exists(shown)).select_related("user")[:RUNS_LISTED]
        return super().changelist_view(request, {"runs": recent})

    def get_list_display(self, request: HttpRequest) -> Any:
        return [*self.list_display, "assistant"] if several() else self.list_display

    @admin.display(description=_("question"))
    def wording(self, check: Check) -> str:
        return format_html("<bdi>{}</bdi>", Truncator(check.question[:200]).chars(140))

    @admin.display(description=_("asked by"))
    def asked_by(self, check: Check) -> str:
        return check.who

    @admin.display(description=_("Last run"))
    def verdict(self, check: Any) -> str | None:
        return check.outcome and _badge(check.outcome, CheckResult.Outcome(check.outcome).label)

    @admin.display(description=_("search"))
    def search(self, check: Check) -> str | None:
        if check.lost:
            return _badge("failed", _("No longer found"))
        if check.found is None:
            return None
        return _badge("passed", _("Found")) if check.found else _badge("", _("Not found"))

    @admin.action(description=_("Run the checks"), permissions=["run"])
    def run(self, request: HttpRequest, queryset: QuerySet[Check]) -> HttpResponse:
        keys = queryset.values_list("pk", flat=True)
        return pages.start(request, {"checks": ",".join(map(str, keys)) or "0"})

    @admin.action(description=_("Export as CSV"), permissions=["view"])
    def export(self, request: HttpRequest, queryset: QuerySet[Check]) -> HttpResponse:
        return _download(queryset, "csv")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        questions = [self.wording(check) for check in objs]
        return questions, {self.opts.verbose_name_plural: len(questions)}, set(), []

    # The form.

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        choose = several() or (obj and obj.assistant is None)
        asked = ["question", "asker", "group", "user", *["assistant"] * bool(choose), "lang"]
        return [(None, {"fields": asked}), (_("The answer"), {"fields": saving.EXPECTED})]

    def get_autocomplete_fields(self, request: HttpRequest) -> Any:
        return ["user"] if request.user.is_superuser else []

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if not db_field.is_relation:
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        within = {"user": records.users_of(request.user), "group": groups_of(request.user)}
        if db_field.name in within:
            kwargs["queryset"] = within[db_field.name]
        return self.formfield_for_foreignkey(db_field, request, **kwargs)  # with no links to edit

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if context["original"] and context["original"].turn_id:
            note = _(
                "This check is asked with no conversation before it. Make its question stand "
                "alone, remove anything personal, and save it: until then, it is deleted with "
                "its conversation."
            )
            messages.warning(request, note)
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Check, form: Any, change: bool) -> None:
        if form.has_changed() or obj.turn_id or not change:  # or its verdicts would lapse
            obj.turn = None
            saving.save(obj)
            jobs.schedule()

    @method_decorator(require_POST)
    def make_view(self, request: HttpRequest, turn: int) -> HttpResponse:
        if not (self.has_add_permission(request) and self.has_view_permission(request)):
            raise PermissionDenied
        check = making.make(get_object_or_404(making.readable(request), pk=turn), request.user)
        messages.success(request, _("The check is made."))
        return redirect("admin:assistant_check_change", check.pk)

    # Files.

    def import_view(self, request: HttpRequest) -> HttpResponse:
        if not (self.has_add_permission(request) and self.has_change_permission(request)):
            raise PermissionDenied
        sent = (request.POST, request.FILES) if request.method == "POST" else ()
        if not (form := ImportForm(request.user, *sent)).is_valid():
            return pages.page(request, "import", str(_("Import")), form=form, names=files.COLUMNS)
        counts = saving.merge(form.cleaned_data["file"], Check.objects.shown_to(request.user))
        summary = _("Added: %(added)s. Updated: %(updated)s. Unchanged: %(unchanged)s.")
        messages.success(request, str(summary) % counts)
        return redirect("admin:assistant_check_changelist")

    def export_view(self, request: HttpRequest, kind: str) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if kind not in FORMATS:
            raise Http404
        return _download(self.get_queryset(request), kind)


def _badge(style: str, label: object) -> str:
    return format_html('<span class="badge {}">{}</span>', style, label)


def _download(checks: QuerySet[Check], kind: str) -> HttpResponse:
    write, media = FORMATS[kind]
    headers = {"Content-Disposition": f'attachment; filename="checks.{kind}"'}
    return HttpResponse(write(checks.order_by("pk")), content_type=media, headers=headers)
