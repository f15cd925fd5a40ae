"""Tokens spent, summed by day."""

from django.db import models


class Usage(models.Model):
    day = models.DateField()
    # "user:ID", "visitors", or "address:DIGEST" for the part of "visitors" that one address spent.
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
