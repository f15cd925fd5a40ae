"""Users and their API tokens, in admin."""

from typing import Any

from axes import admin as axes_admin
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from knox import admin as knox_admin
from knox.models import AuthToken

from assistant.accounts import throttle
from assistant.accounts.users import DiscreetUserAdmin

admin.site.unregister([User, AuthToken])  # replaced below
admin.site.unregister([axes_admin.AccessFailureLog, axes_admin.AccessLog])  # never written


@admin.register(User)
class UserAdmin(DiscreetUserAdmin):
    actions = ["revoke"]

    @admin.action(description=_("Sign out everywhere and revoke tokens"), permissions=["change"])
    def revoke(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self.message_user(request, _("Sessions ended and tokens revoked."))
        throttle.revoke(users)

    def save_model(self, request: HttpRequest, user: User, form: Any, change: bool) -> None:
        super().save_model(request, user, form, change)
        if not user.is_active:  # or they would work again when the account is reopened
            throttle.revoke(User.objects.filter(pk=user.pk))


@admin.register(AuthToken)
class TokenAdmin(knox_admin.AuthTokenAdmin):
    list_display = ("user", "token_key", "created", "expiry")
    raw_id_fields = ()
    autocomplete_fields = ("user",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser  # a token acts as its user, whoever that is

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
