"""Users in admin: nobody grants what they lack, or touches an account above theirs."""

from typing import Any

from django import forms
from django.apps import apps
from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.contrib.admin.utils import NestedObjects
from django.contrib.auth import admin as auth
from django.contrib.auth.forms import AdminPasswordChangeForm, AdminUserCreationForm
from django.contrib.auth.models import Group, User
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from knox.models import AuthToken

from assistant.accounts import rights
from assistant.models import Conversation, Identity, OwnToken, Session, UsualAddress
from assistant.tools import invitation_obstacle, invite

LIBRARIES = ("axes", "procrastinate", "prompts", "sessions")  # prompts, for its history
VERBS = {
    "add": _("Can add %(name)s"),
    "change": _("Can change %(name)s"),
    "delete": _("Can delete %(name)s"),
    "view": _("Can view %(name)s"),
}


class PermissionsField(forms.ModelMultipleChoiceField):
    """Django stores the names of permissions in English."""

    def label_from_instance(self, permission: Any) -> str:
        kind, name = permission.content_type, gettext(permission.name)
        verb, _separator, named = permission.codename.partition("_")
        if not (model := kind.model_class()):
            return f"{kind} | {name}"
        opts = _options(admin.site, model)
        if named == kind.model and verb in VERBS:
            name = VERBS[verb] % {"name": opts.verbose_name}
        return f"{opts.app_config.verbose_name} | {opts.verbose_name} | {name}"


def _options(site: admin.AdminSite, model: Any) -> Any:
    """A library's model may have a translated name only in its admin."""
    return site.get_model_admin(model).opts if site.is_registered(model) else model._meta


def _pageless() -> list[ContentType]:
    """Tables that libraries keep for themselves, whose permissions open nothing."""
    tables = [m for label in LIBRARIES for m in apps.get_app_config(label).get_models()]
    unused = [model for model in tables if not admin.site.is_registered(model)]
    return [*ContentType.objects.get_for_models(*unused).values()]


class GrantsOwnRights(admin.ModelAdmin):
    """The form offers, and accepts, only the groups and permissions of whoever fills it in."""

    def formfield_for_manytomany(self, db_field: Any, request: Any = None, **kwargs: Any) -> Any:
        if db_field.related_model is Group:
            kwargs["queryset"] = rights.groups_of(request.user).order_by("name")
        else:
            held = rights.permissions_of(request.user).exclude(content_type__in=_pageless())
            kwargs["queryset"] = held.select_related("content_type")
            kwargs["form_class"] = PermissionsField
        return super().formfield_for_manytomany(db_field, request, **kwargs)


class _Discreet(NestedObjects):
    """Leaves out conversations, whose titles are private, the log, which stays, and sign-ins."""

    def related_objects(self, related_model: Any, related_fields: Any, objs: Any) -> Any:
        related = super().related_objects(related_model, related_fields, objs)
        unlisted = (Conversation, LogEntry, Identity, OwnToken, Session, UsualAddress)
        return related.none() if related_model in unlisted else related


class NewUserForm(AdminUserCreationForm):
    invited = False

    class Media:
        css = {"all": ["admin-site/accounts.css"]}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields["usable_password"]
        field.choices = [*field.choices, ("invite", _("Send an invitation"))]

    def clean_usable_password(self) -> str:
        choice = self.cleaned_data["usable_password"]
        self.invited = choice == "invite"
        if self.invited and (obstacle := invitation_obstacle()):
            raise ValidationError(obstacle)
        if self.invited and self.cleaned_data.get("email") == "":
            self.add_error("email", self.fields["email"].error_messages["required"])
        return "false" if self.invited else choice


class PasswordForm(AdminPasswordChangeForm):
    """Django translates none of this help."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if field := self.fields.get("usable_password"):
            field.help_text = format_html(
                '{}<ul id="id_unusable_warning" class="messagelist">'
                '<li class="warning">{}</li></ul>',
                NewUserForm.base_fields["usable_password"].help_text,
                _("If disabled, the current password for this user will be lost."),
            )


class UserAdmin(GrantsOwnRights, auth.UserAdmin):
    actions = ["send_invitations", "revoke"]
    add_form = NewUserForm
    change_password_form = PasswordForm
    add_fieldsets = [
        (None, {"fields": ["username", "email", "usable_password", "password1", "password2"]})
    ]

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        within = obj is None or rights.manages(request.user, obj)
        return within and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        within = obj is None or rights.manages(request.user, obj)
        return within and super().has_delete_permission(request, obj)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return [] if request.user.is_superuser else ["is_superuser"]

    def save_model(self, request: HttpRequest, user: User, form: Any, change: bool) -> None:
        if not (change or form.invited or user.has_usable_password()):  # "Disabled" was chosen
            user.password = rights.DISABLED + user.password[1:]
        super().save_model(request, user, form, change)
        if not change and form.invited:
            self.message_user(request, invite([user]))

    @admin.action(description=_("Send an invitation"), permissions=["change"])
    def send_invitations(self, request: HttpRequest, users: QuerySet[User]) -> None:
        level = messages.ERROR if invitation_obstacle() else messages.SUCCESS
        self.message_user(request, invite(users), level)

    @admin.action(description=_("Sign out everywhere and revoke tokens"), permissions=["change"])
    def revoke(self, request: HttpRequest, users: QuerySet[User]) -> None:
        if refused := users.filter(pk__in=rights.above(request.user)).first():
            text = _("The account “%s” has rights that you lack.") % refused
            self.message_user(request, text, messages.ERROR)
            return
        AuthToken.objects.filter(user__in=users).delete()
        Session.objects.filter(user__in=users).delete()
        self.message_user(request, _("Sessions ended and tokens revoked."))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        collector = _Discreet(using="default", origin=objs)
        collector.collect(objs)
        counts: dict[Any, int] = {
            model: len(found) for model, found in collector.model_objs.items()
        }
        if conversations := Conversation.objects.filter(user__in=objs).count():
            counts[Conversation] = conversations
        site = self.admin_site
        forbidden = {
            model._meta.verbose_name
            for model in counts
            if site.is_registered(model)
            and not site.get_model_admin(model).has_delete_permission(request)
        }
        forbidden |= set(map(str, rights.above(request.user).filter(pk__in=[o.pk for o in objs])))
        summary = {
            _options(site, model).verbose_name_plural: count
            for model, count in counts.items()
            if not model._meta.auto_created  # memberships, which have only an English name
        }
        return list(map(str, objs)), summary, forbidden, list(map(str, collector.protected))

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        self.delete_queryset(request, User.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        deleted = User.objects.filter(pk__in=list(queryset.values_list("pk", flat=True)))
        deleted.delete()
        for placeholder in deleted:
            text = _("The empty account “%s” keeps the data of an app that is turned off.")
            self.message_user(request, text % placeholder, messages.WARNING)
