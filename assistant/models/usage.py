"""Tokens spent, summed by day."""

from django.db import models


class Usage(models.Model):
    day = models.DateField()
    # "user:ID", "visitors", or for a part of "visitors": "address:DIGEST", "network:SHARES:DIGEST".
    account = models.CharField(max_length=40)
    model = models.TextField()
    feature = models.CharField(max_length=20)
    prompt = models.BigIntegerField(default=0)
    output = models.BigIntegerField(default=0)
    thoughts = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["day", "account", "model", "feature"], name="one_usage")
        ]
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.day} {self.account}"
