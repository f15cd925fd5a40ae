"""The directory, which is open to all, and balances and requests, which are not."""

from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from assistant.contrib.hr.names import fold
from assistant.tools import RowPolicy

EMPLOYEE_AND_MANAGER = ["employee__user", "employee__manager__user"]


class Kind(models.TextChoices):
    PAID = "conges_payes", _("paid leave")
    RTT = "rtt", _("RTT")


class Status(models.TextChoices):
    PENDING = "en_attente", _("Pending")
    APPROVED = "approuvee", _("Approved")
    REFUSED = "refusee", _("Refused")
    CANCELLED = "annulee", _("Cancelled")


# The statuses of a request whose days are taken from the balance.
DEBITED = [Status.PENDING, Status.APPROVED]


class DaysField(models.DecimalField):
    """Whole days are read as an integer, so that pages and tools show 18 or 12.5, never 18.00."""

    default_validators = [MinValueValidator(0)]

    def from_db_value(self, value: Decimal | None, *args: Any) -> Decimal | int | None:
        if value is None:
            return None
        return value.normalize() if value % 1 else int(value)


class Employee(models.Model):
    id = models.CharField(
        _("employee ID"),
        primary_key=True,
        max_length=32,
        validators=[RegexValidator(r"^\w[\w.-]*\Z")],
    )
    name = models.CharField(_("name"), max_length=150)
    service = models.CharField(_("department"), max_length=150, blank=True)
    manager = models.ForeignKey(
        "self", models.SET_NULL, "reports", verbose_name=_("manager"), null=True, blank=True
    )
    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.SET_NULL, verbose_name=_("account"), null=True, blank=True
    )
    active = models.BooleanField(_("active"), default=True)
    sample = models.BooleanField(default=False, editable=False)
    search_words = models.TextField(editable=False)

    class Meta:
        verbose_name = _("employee")
        verbose_name_plural = _("employees")
        ordering = ["name", "id"]
        permissions = [("import_employees", "Can import employees")]
        constraints = [RowPolicy(name="hr_directory", everyone=True)]

    def __str__(self) -> str:
        return f"{self.name} ({self.pk})"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.search_words = fold(self.name)
        super().save(*args, **kwargs)

    def clean(self) -> None:
        if self._state.adding:
            self.pk = self.pk.upper()
        if self.manager_id == self.pk:
            raise ValidationError({"manager": _("Nobody can be their own manager.")})


class Balance(models.Model):
    """Apart from Employee, because a policy opens whole rows. Its columns are named by Kind."""

    employee = models.OneToOneField(Employee, models.CASCADE, primary_key=True)
    conges_payes = DaysField(_("paid leave"), max_digits=12, decimal_places=2, default=0)
    rtt = DaysField(_("RTT"), max_digits=12, decimal_places=2, default=0)

    class Meta:
        verbose_name = verbose_name_plural = _("balance")
        constraints = [
            RowPolicy(name="hr_own_balances", owner=EMPLOYEE_AND_MANAGER, write=True),
            models.CheckConstraint(
                name="hr_no_overdraft", condition=models.Q(conges_payes__gte=0, rtt__gte=0)
            ),
        ]

    def __str__(self) -> str:
        return self.employee_id


class LeaveRequest(models.Model):
    employee = models.ForeignKey(Employee, models.CASCADE, verbose_name=_("employee"))
    kind = models.CharField(_("type"), max_length=12, choices=Kind)
    start = models.DateField(_("first day"))
    end = models.DateField(_("last day"))
    days = models.PositiveSmallIntegerField(_("working days"))
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.PENDING)

    class Meta:
        verbose_name = _("leave request")
        verbose_name_plural = _("leave requests")
        ordering = ["-start", "-id"]
        constraints = [RowPolicy(name="hr_own_requests", owner=EMPLOYEE_AND_MANAGER, write=True)]

    def __str__(self) -> str:
        return f"{self.employee_id}: {self.start} – {self.end}"

    @property
    def debited(self) -> bool:
        return self.status in DEBITED

    @property
    def refusable(self) -> bool:
        """Until its first day: later, a refusal would give back days that were taken."""
        return self.debited and self.start >= timezone.localdate()

    @property
    def decidable(self) -> bool:
        return self.refusable or self.status in (Status.PENDING, Status.REFUSED)
