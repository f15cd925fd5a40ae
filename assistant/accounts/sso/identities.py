"""Finds, joins or creates the account of someone whom the provider has signed in."""

import re
import secrets
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from knox.models import AuthToken

from assistant.accounts import rights
from assistant.accounts.sso import groups, limits
from assistant.accounts.sso.people import Person
from assistant.models import Identity, Session


class Refused(Exception):
    """Its message is for the person."""


def admit(person: Person) -> User:
    key: dict[str, Any] = {"issuer": settings.OIDC_ISSUER, "subject": person.subject}
    if not limits.admits(limits.current(), person.domain, person.groups):
        limits.shut_out(Identity.objects.filter(**key))
        raise Refused(_("Your account is not among those that may use this site."))
    with transaction.atomic():
        identity = Identity.objects.select_for_update().get_or_create(**key)[0]
        identity.email, identity.verified = person.email, person.verified
        identity.domain, identity.claimed = person.domain, person.groups
        identity.signed_in_at = timezone.now()
        if identity.user is None and (account := _account_for(person)):
            link(identity, account)
        identity.save()  # even with no account, for an admin to link
        if user := identity.user:
            _update(user, person)
            groups.sync(identity)
    if user is None:
        raise Refused(_("An account already has your address. Ask an administrator to link it."))
    if not user.is_active:
        raise Refused(_("Your account here is deactivated."))
    return user


def link(identity: Identity, user: User) -> None:
    for former in Identity.objects.filter(user=user):  # at a former provider
        forget(former)
        user.refresh_from_db(fields=["password"])
    # Whoever held its password may be someone else, who must not gain this person's groups.
    Session.objects.filter(user=user).delete()
    AuthToken.objects.filter(user=user, own__isnull=False).delete()
    identity.user = user


def forget(identity: Identity) -> None:
    """The account loses what the provider gave, and no old password or token comes back to life."""
    if user := identity.user:
        user.groups.remove(*identity.synced.all())
        User.objects.filter(pk=user.pk).update(password=rights.DISABLED + secrets.token_hex())
        Session.objects.filter(user=user).delete()
        AuthToken.objects.filter(user=user).delete()
    identity.delete()


def has_lapsed(signed_in_at: datetime | None) -> bool:
    """Whether the provider last vouched for someone too long ago for their tokens to work."""
    since = timezone.now() - timedelta(days=settings.OIDC_TOKEN_DAYS)
    return bool(settings.OIDC_ISSUER) and not (signed_in_at and signed_in_at >= since)


def _account_for(person: Person) -> User | None:
    """None where only an admin can tell whether an existing account is theirs."""
    holders = User.objects.select_for_update().filter(email__iexact=person.email).exclude(email="")
    if not (found := list(holders)):
        return User.objects.create_user(_username(person))
    user, *others = [each for each in found if each.is_active] or found
    taken = Identity.objects.filter(user=user, issuer=settings.OIDC_ISSUER).exists()
    doubtful = others or taken or not person.verified or not user.email.isascii()
    return None if doubtful or user.is_staff or user.is_superuser else user


def _username(person: Person) -> str:
    """Never a name that they chose as it stands: an import matches employees by username."""
    address = person.email.lower()
    fits = person.verified and re.fullmatch(r"[\w.@+-]{1,150}", address)
    if fits and not User.objects.filter(username__iexact=address).exists():
        return address
    stem = re.sub(r"[^\w.-]", "", User.normalize_username(person.nickname).partition("@")[0])
    return f"{stem.lower()[:100] or 'user'}-{secrets.token_hex(3)}"


def _update(user: User, person: Person) -> None:
    if person.first_name:
        user.first_name, user.last_name = person.first_name, person.last_name
    others = User.objects.filter(~Q(pk=user.pk), email__iexact=person.email)
    if person.verified and not others.exists():
        user.email = person.email
    user.save(update_fields=["first_name", "last_name", "email"])
