"""The generated secret key, kept with the data so that replicas and backups share it."""

from django.db import models


class SecretKey(models.Model):
    value = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "secret key"
