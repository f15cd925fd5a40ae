"""Collections, which say who among staff may read a document, and who may edit it."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import Group, User
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.expressions import RawSQL
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from knowledge import triggers

DEFAULT_COLLECTION = 1  # Its id. It always exists, and is open to all staff.

# The ids of those that a member of some groups reads. In SQL, since every question asks it.
_READ_BY = """SELECT id FROM knowledge_collection WHERE NOT restricted
    UNION ALL SELECT collection_id FROM knowledge_collection_groups WHERE group_id {}"""
_READ_BY_GROUPS = _READ_BY.format("= ANY(%s::integer[])")
READ_BY_USER = _READ_BY.format("IN (SELECT group_id FROM auth_user_groups WHERE user_id = %s)")


class Collections(models.QuerySet["Collection"]):
    def open_to(self, groups: Iterable[Group]) -> "Collections":
        """Those that a member of these groups reads."""
        return self.filter(pk__in=RawSQL(_READ_BY_GROUPS, [[group.pk for group in groups]]))

    def read_by(self, user: User | None) -> "Collections":
        """With None, those that take no group."""
        return self.filter(pk__in=RawSQL(READ_BY_USER, [user and user.pk]))

    def shown_to(self, user: User) -> "Collections":
        """In admin, where superusers look after all of them."""
        return self.all() if user.is_superuser else self.read_by(user)

    def edited_by(self, user: User) -> "Collections":
        """Those in which the user's permissions on documents hold."""
        if user.is_superuser:
            return self.all()
        named = _names(Collection.editors, user.groups.all())
        return self.shown_to(user).filter(Q(reserved=False) | named)

    def narrower_than(self, *others: "Collection") -> "Collections":
        """Those with no reader that one of the others lacks."""
        found = self.all()
        for other in others:
            if other.restricted:
                strangers = Group.objects.exclude(collections=other)
                found = found.filter(~_names(Collection.groups, strangers), restricted=True)
        return found


def _names(relation: Any, groups: Iterable[Group | int]) -> Exists:
    return Exists(relation.through.objects.filter(collection=OuterRef("pk"), group__in=groups))


class Collection(models.Model):
    """Each list of groups has a flag of its own, so that losing its last group opens nothing."""

    name = models.CharField(_("name"), max_length=100)
    restricted = models.BooleanField(_("only chosen groups read it"), default=False)
    groups = models.ManyToManyField(Group, "collections", verbose_name=_("readers"), blank=True)
    reserved = models.BooleanField(_("only chosen groups edit it"), default=False, db_default=False)
    editors = models.ManyToManyField(
        Group, "edited_collections", verbose_name=_("editors"), blank=True
    )

    objects = Collections.as_manager()

    class Meta:
        ordering = ["pk"]
        verbose_name = _("collection")
        verbose_name_plural = _("collections")
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="knowledge_collection_once",
                violation_error_message=_("Another collection has this name."),
            ),
            models.CheckConstraint(
                name="knowledge_collection_default_is_open",
                condition=~Q(id=DEFAULT_COLLECTION, restricted=True),
            ),
        ]
        triggers = triggers.COLLECTION

    def __str__(self) -> str:
        return self.name

    def is_within(self, other: "Collection") -> bool:
        """Whether all who read this one read the other."""
        return Collection.objects.narrower_than(other).filter(pk=self.pk).exists()


class Folder(models.Model):
    """The collection that a folder on disk was last imported into, for the files that it gains."""

    prefix = models.TextField(primary_key=True)  # Of its files' keys.
    collection = models.ForeignKey(Collection, models.CASCADE, "+")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.prefix


class Filing(models.Model):
    """The collection that a passage's origin is in, or last was in. Triggers keep these rows.

    They outlive what they name, so that deleting it uncovers no answer that was drawn from it.
    An origin with no row is open to all staff.
    """

    # A document's id or, for a fragment with none, minus its own.
    origin = models.BigIntegerField(primary_key=True)
    collection = models.ForeignKey(Collection, models.DO_NOTHING, "+", db_constraint=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.origin)
