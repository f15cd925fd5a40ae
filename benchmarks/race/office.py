"""Run by `manage.py shell`: the asker becomes a group's member who came by single sign-on."""

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.utils import timezone

from assistant.models import Identity


def enrol(username, group, other_group):
    user, (team, _) = User.objects.get(username=username), Group.objects.get_or_create(name=group)
    Group.objects.get_or_create(name=other_group)
    user.groups.add(team)
    identity = Identity.objects.create(
        user=user,
        issuer=settings.OIDC_ISSUER,
        subject=username,
        claimed=[group],
        signed_in_at=timezone.now(),
    )
    identity.synced.add(team)
