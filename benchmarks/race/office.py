"""Run in Parloir's shell: the asker joins a group by single sign-on, and models get a price."""

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.utils import timezone

from assistant.models import Identity, Price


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
    for model in filter(None, [settings.OPENAI_MODEL, settings.OPENAI_EMBED_MODEL]):
        Price.objects.create(model=model, input=1, output=1)  # or the budget would count nothing
