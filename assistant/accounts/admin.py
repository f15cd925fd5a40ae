"""Registers users, groups and API tokens in admin."""

from copy import copy
from typing import Any

from axes import admin as axes_admin
from axes.models import AccessAttempt
from django.contrib import admin
from django.contrib.auth import admin as auth
from django.contrib.auth.models import Group, User
from django.http import HttpRequest
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from knox import admin as knox_admin
from knox.models import AuthToken

from assistant.accounts import rights
from assistant.accounts.signin import AdminSignInForm
from assistant.accounts.sso.admin import MappingInline
from assistant.accounts.users import GrantsOwnRights, UserAdmin

admin.site.unregister([User, Group, AuthToken, AccessAttempt])  # replaced below
admin.site.unregister([axes_admin.AccessFailureLog, axes_admin.AccessLog])  # never written
admin.site.register(User, UserAdmin)
admin.site.login_form = AdminSignInForm
admin.site.login_template = "accounts/admin_login.html"


@admin.register(Group)
class GroupAdmin(GrantsOwnRights, auth.GroupAdmin):
    inlines = [MappingInline]

    def has_change_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        within = obj is None or rights.manages_group(request.user, obj)
        return within and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        within = obj is None or rights.manages_group(request.user, obj)
        return within and super().has_delete_permission(request, obj)

    def get_readonly_fields(self, request: HttpRequest, obj: Group | None = None) -> list[str]:
        # Tools know a group by its name, so renaming one's own would be joining another.
        return ["name"] if obj and not request.user.is_superuser else []


@admin.register(AccessAttempt)
class AttemptAdmin(admin.ModelAdmin):
    """Deleting an attempt lifts the lock that it counts toward."""

    list_display = ["attempt_time", "username", "ip_address", "user_agent", "failures_since_start"]
    list_display_links = None
    list_filter = ["attempt_time"]
    search_fields = ["username", "ip_address", "user_agent"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        _listed, *rest = super().get_deleted_objects(objs, request)
        return [f"{each.username} · {each.ip_address}" for each in objs], *rest


@admin.register(AuthToken)
class TokenAdmin(knox_admin.AuthTokenAdmin):
    list_display = ("owner", "name", "start", "made", "end")
    list_display_links = None
    list_select_related = ("user", "own")
    raw_id_fields = ()
    autocomplete_fields = ("user",)

    def __init__(self, *args: Any) -> None:
        """Knox translates nothing, so its model and each of its fields are named here."""
        super().__init__(*args)
        self.opts = copy(self.model._meta)
        self.opts.verbose_name, self.opts.verbose_name_plural = _("API token"), _("API tokens")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        listing.opts, listing.title = self.opts, self.opts.verbose_name_plural
        return listing

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        labels = {"user": capfirst(_("user")), "expiry": capfirst(_("expiry"))}
        return super().get_form(request, obj, labels=labels, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        _listed, _counts, *obstacles = super().get_deleted_objects(objs, request)
        listed = [f"{token.user} · {token.token_key}" for token in objs]
        return listed, {self.opts.verbose_name_plural: len(listed)}, *obstacles

    @admin.display(description=_("user"), ordering="user")
    def owner(self, token: AuthToken) -> Any:
        return token.user

    @admin.display(description=_("name"), ordering="own__name")
    def name(self, token: AuthToken) -> str:
        return token.own.name

    @admin.display(description=_("first characters"))
    def start(self, token: AuthToken) -> str:
        return token.token_key

    @admin.display(description=_("created"), ordering="created")
    def made(self, token: AuthToken) -> Any:
        return token.created

    @admin.display(description=_("expiry"), ordering="expiry")
    def end(self, token: AuthToken) -> Any:
        return token.expiry

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser  # a token acts as its user, whoever that is

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        within = obj is None or rights.manages(request.user, obj.user)
        return within and super().has_delete_permission(request, obj)
