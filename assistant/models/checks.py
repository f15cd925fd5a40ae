"""Checks, which are saved questions with what must hold of their answers, and their runs."""

import uuid
from typing import Any, Self

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from assistant.models.assistants import Assistant
from assistant.models.conversations import Turn
from knowledge.access import drawn_from_outside
from knowledge.models import Collection
from prompts.models import DEFAULT_ASSISTANT

ANY = "*"  # as a source: whichever, so long as one is cited


class Who(models.TextChoices):
    VISITOR = "visitor", _("Visitor")
    STAFF = "staff", _("Staff")  # a member of no group
    GROUP = "group", _("Group")
    USER = "user", _("User")


class Asked(models.Model):
    """What is as private as its asker's own answers.

    `asker` is stored, so that a row whose group is deleted never becomes anyone else's.
    """

    asker = models.CharField(_("asked by"), max_length=10, choices=Who, default=Who.VISITOR)
    group = models.ForeignKey(
        "auth.Group", models.SET_NULL, "+", verbose_name=_("Group"), null=True, blank=True
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, "+", verbose_name=_("User"), null=True, blank=True
    )
    # Of the passages that it drew on: see `assistant/chat/withheld.py`.
    origins = ArrayField(models.BigIntegerField(), default=list, editable=False)

    class Meta:
        abstract = True

    @property
    def who(self) -> str:
        named: dict[str, Any] = {Who.GROUP: self.group, Who.USER: self.user}
        return str(named.get(self.asker, self.get_asker_display()) or _("Deleted"))


def _within_rights(user: Any) -> Q:
    """Tools give each user their own rows, so no group or permission stands in for being them."""
    groups = user.groups.all()
    askers = Q(asker__in=[Who.VISITOR, Who.STAFF])
    askers |= Q(asker=Who.GROUP, group__in=groups) | Q(asker=Who.USER, user=user)
    return askers & ~Q(drawn_from_outside(Collection.objects.open_to(groups), "origins"))


class Checks(models.QuerySet["Check"]):
    def shown_to(self, user: Any) -> Self:
        """The only ones that this user may read, edit, export or run."""
        if user.is_superuser:
            return self.all()
        rows = self.filter(_within_rights(user))
        if user.has_perm("assistant.read_staff_questions"):
            return rows
        return rows.filter(Q(author=None) | Q(author=user))


class Check(Asked):
    question = models.TextField(_("question"), max_length=4000)
    assistant = models.ForeignKey(
        Assistant,
        models.SET_NULL,
        "+",
        verbose_name=_("assistant"),
        null=True,
        default=DEFAULT_ASSISTANT,
    )
    lang = models.CharField(_("language"), max_length=2, blank=True)  # or the question's
    contains = models.TextField(
        _("has these phrases"), max_length=2000, blank=True, help_text=_("One per line.")
    )
    never = models.TextField(
        _("never has these"), max_length=2000, blank=True, help_text=_("One per line.")
    )
    source = models.CharField(
        _("cites"), max_length=500, blank=True, help_text=_("Part of a title, or * for any source.")
    )
    tool = models.CharField(_("calls the tool"), max_length=64, blank=True)
    declines = models.BooleanField(_("declines"), default=False)

    edited_at = models.DateTimeField(auto_now=True)
    sample = models.BooleanField(default=False, editable=False)
    # The staff member whose question it was made from.
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, "+", null=True, editable=False
    )
    # Until someone has read it over and saved it, it lasts no longer than its conversation.
    turn = models.ForeignKey(Turn, models.CASCADE, "+", null=True, editable=False)

    # Its search half: see `assistant/studio/checks/watching.py`.
    searched = models.TextField(default="", editable=False)  # what that search depended on
    found = models.BooleanField(null=True, editable=False)
    lost = models.BooleanField(default=False, editable=False)  # it used to be found
    vector = models.BinaryField(default=b"")
    vector_model = models.TextField(default="", editable=False)

    objects = Checks.as_manager()

    class Meta:
        ordering = ["id"]
        permissions = [("run_check", "Can run checks")]
        verbose_name = _("check")
        verbose_name_plural = _("checks")

    def __str__(self) -> str:
        return f"#{self.pk}"  # admin's log outlives it, and has other readers


class CheckRun(models.Model):
    # The form that starts it brings its id, so that sending it twice starts one.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # It outlives them: the next run, whoever starts it, is compared with its verdicts.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, "+", null=True)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    # The draft, if there is one: the text of each layer that differs, and another model.
    layers = models.JSONField(default=dict)
    model = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user"], condition=Q(ended_at=None), name="one_run")
        ]
        default_permissions = ()
        ordering = ["-created_at"]
        verbose_name = _("run of checks")

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def compares(self) -> bool:
        return bool(self.layers or self.model)


class CheckResults(models.QuerySet["CheckResult"]):
    def shown_to(self, user: Any) -> Self:
        """By the asker that each really had, whatever its check says now."""
        if user.is_superuser:
            return self.all()
        return self.filter(_within_rights(user), subject__in=Check.objects.shown_to(user))

    def judged(self) -> Self:
        return self.filter(outcome__in=[CheckResult.Outcome.PASSED, CheckResult.Outcome.FAILED])


class CheckResult(Asked):
    class Outcome(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        PASSED = "passed", _("Passed")
        FAILED = "failed", _("Failed")
        NOT_RUN = "not_run", _("Not run")

    run = models.ForeignKey(CheckRun, models.CASCADE, "results")
    subject = models.ForeignKey(Check, models.CASCADE, "results")
    drafted = models.BooleanField(default=False)  # or it is the live set-up's
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.WAITING)
    reasons = models.JSONField(default=list)  # each is a `Reason`'s value, and its detail
    answer = models.JSONField(default=dict)  # as a turn has it
    ms = models.PositiveIntegerField(default=0)
    tokens = models.JSONField(default=dict)  # a `Meter`'s fields
    cost = models.FloatField(null=True, default=0)  # None if the model's price is unknown

    objects = CheckResults.as_manager()

    class Meta:
        default_permissions = ()
        ordering = ["id"]
        verbose_name = _("result of a check")

    def __str__(self) -> str:
        return f"#{self.pk}"
