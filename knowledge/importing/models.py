"""Files sent from admin. They wait in PostgreSQL, since web and worker may share no disk."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _


class Status(models.TextChoices):
    WAITING = "waiting", _("Waiting")
    READING = "reading", _("Reading")
    ADDED = "added", _("Added")
    REPLACED = "replaced", _("Replaced")
    UNCHANGED = "unchanged", _("Unchanged")
    KEPT = "kept", _("Not replaced: edited in admin")
    REFUSED = "refused", _("Refused")


UNFINISHED = Status.WAITING, Status.READING


class Upload(models.Model):
    name = models.TextField()
    data = models.BinaryField(default=b"")  # emptied once read
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, "+", null=True)
    language = models.TextField()
    audience = models.TextField(blank=True)
    overwrite = models.BooleanField(default=False)
    status = models.TextField(choices=Status, default=Status.WAITING)
    detail = models.TextField(blank=True)  # in the user's language
    document = models.ForeignKey("knowledge.Document", models.SET_NULL, "+", null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
