"""The generated secret key, and admin's log of what deleted users did."""

from typing import Any

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver


class SecretKey(models.Model):
    """Kept with the data, so that replicas and backups share it."""

    value = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "secret key"


class FormerEntry(models.Model):
    """An entry of admin's log, which Django deletes with its user."""

    username = models.CharField(max_length=150)
    action_time = models.DateTimeField()
    content_type = models.ForeignKey(ContentType, models.CASCADE, related_name="+")
    object_id = models.TextField()
    change_message = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.username


@receiver(pre_delete, sender=settings.AUTH_USER_MODEL)
def keep_log(instance: Any, **kwargs: Any) -> None:
    entries = (
        LogEntry.objects.filter(user=instance).exclude(content_type=None).exclude(object_id=None)
    )
    rows = entries.values("action_time", "content_type_id", "object_id", "change_message")
    kept = [FormerEntry(username=instance.get_username(), **row) for row in rows]
    FormerEntry.objects.bulk_create(kept, batch_size=1000)
