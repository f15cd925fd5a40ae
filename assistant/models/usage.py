"""Tokens spent, summed by day, and what each month has cost so far."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Usage(models.Model):
    day = models.DateField()
    # "user:ID", "visitors" or "site", which is what nobody asked for, such as indexing.
    # "address:DIGEST" and "network:SHARES:DIGEST" are parts of "visitors", and hold only a total.
    account = models.CharField(max_length=40)
    model = models.TextField()
    feature = models.CharField(max_length=20)
    assistant = models.BigIntegerField(db_default=0)  # its id, which outlives it; 0 for none
    prompt = models.BigIntegerField(default=0)
    output = models.BigIntegerField(default=0)
    thoughts = models.BigIntegerField(default=0)
    cached = models.BigIntegerField(db_default=0)  # a part of `prompt`
    audio = models.BigIntegerField(db_default=0)  # another

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["day", "account", "model", "feature", "assistant"], name="one_usage"
            )
        ]
        default_permissions = ()
        verbose_name = verbose_name_plural = _("costs")

    def __str__(self) -> str:
        return f"{self.day} {self.account}"


class Month(models.Model):
    """The worker keeps it while there is a budget, so that answers need not price or lock."""

    first_day = models.DateField(primary_key=True)
    cost = models.DecimalField(max_digits=20, decimal_places=6, default=0)
    summed_at = models.DateTimeField(default=timezone.now)
    warned_of = models.BigIntegerField(default=0)  # the budget whose e-mail has been sent

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.first_day:%Y-%m}"
