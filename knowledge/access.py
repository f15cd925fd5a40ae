"""What one asker may read. Whatever shows a passage takes one of these."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.auth.models import Group, User
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import BooleanField, Exists, F, Func, OuterRef, Q, QuerySet

from knowledge.models import DEFAULT_COLLECTION, Audience, Collection, Filing, Fragment


@dataclass(frozen=True)
class Access:
    audience: Audience  # staff also read what is public
    # Their ids. None is all of them, which suits visitors: a restricted one holds nothing public.
    collections: frozenset[int] | None = frozenset({DEFAULT_COLLECTION})

    @classmethod
    def of(cls, user: User | None, within: Iterable[int] | None = None) -> "Access":
        """For a staff member, which takes a query, or with None for a visitor, which takes none.

        `within` holds the ids of the collections that an assistant is limited to.
        """
        if user is None:
            return cls(Audience.PUBLIC, None if within is None else frozenset(within))
        return cls.of_staff(Collection.objects.read_by(user).values_list("pk", flat=True), within)

    @classmethod
    def of_groups(cls, groups: Iterable[Group], within: Iterable[int] | None = None) -> "Access":
        """For a staff member who is in these groups and no others."""
        return cls.of_staff(Collection.objects.open_to(groups).values_list("pk", flat=True), within)

    @classmethod
    def of_staff(cls, readable: Iterable[int], within: Iterable[int] | None) -> "Access":
        """For a staff member whose collections have been looked up."""
        ids = frozenset(readable)
        return cls(Audience.STAFF, ids if within is None else ids.intersection(within))

    def fragments(self) -> QuerySet[Fragment]:
        """Those that a search may return."""
        rows = Fragment.objects.filter(
            searchable=True, audience__in={self.audience, Audience.PUBLIC}
        )
        return rows if self.collections is None else rows.filter(collection__in=self.collections)


def drawn_from_outside(readable: QuerySet[Collection], origins: str) -> Exists:
    """Whether a row's array of `Passage.origins` names one that is now in none of these.

    They include the default collection, as any person's do.
    """
    return Exists(_filings(origins).exclude(collection__in=readable))


def drawn_from_beyond(within: frozenset[int], origins: str) -> Q:
    """The same for an assistant's collections, which may leave the default one out."""
    if DEFAULT_COLLECTION in within:
        return Q(drawn_from_outside(Collection.objects.filter(pk__in=within), origins))
    inside = _filings(origins).filter(collection__in=within).values("origin")
    return ~Q(**{f"{origins}__contained_by": ArraySubquery(inside)})


def _filings(origins: str) -> QuerySet[Filing]:
    among = Func(
        F("origin"),
        OuterRef(origins),
        template="%(expressions)s)",
        arg_joiner=" = ANY(",
        output_field=BooleanField(),
    )
    return Filing.objects.filter(among)
