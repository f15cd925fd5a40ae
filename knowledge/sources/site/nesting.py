"""Sites that lie inside one another. The outer leaves the inner out, so a page has one source."""

import glob
from collections.abc import Iterator

from django.db.models import F

from knowledge.models import Source
from knowledge.sources.site.addresses import Scope, parse, same_site


def around(source: Source) -> Iterator[tuple[Source, str]]:
    """Each site that holds this one, with the path for it to leave out."""
    return ((other, path) for other in _others(source) if (path := _path(source, other)))


def rival(source: Source) -> Source | None:
    """A site that starts in the same folder. Neither would be the inner one."""
    return next((other for other in _others(source) if _alike(source, other)), None)


def _alike(one: Source, other: Source) -> bool:
    first, second = parse(one.address), parse(other.address)
    if not (first and second and same_site(first, second)):
        return False
    return _reach(Scope(first)) == _reach(Scope(second))


def _reach(scope: Scope) -> str:
    return scope.start.path_qs if scope.lone else scope.folder


def part(source: Source) -> None:
    """Call it before the source is saved. A run of a site around it starts again."""
    for other in _others(source):
        if (path := _path(other, source)) and path not in source.excluded:
            source.exclude = "\n".join([*source.excluded, path])
        if (path := _path(source, other)) and path not in other.excluded:
            paths = "\n".join([*other.excluded, path])
            Source.objects.filter(pk=other.pk).update(exclude=paths, revision=F("revision") + 1)


def _others(source: Source) -> list[Source]:
    sites = Source.saved().filter(kind=Source.Kind.SITE).exclude(pk=source.pk)
    return [*sites.order_by("-address")] if source.kind == Source.Kind.SITE else []


def _path(inner: Source, outer: Source) -> str:
    start, above = parse(inner.address), parse(outer.address)
    if not (start and above and same_site(start, above)) or Scope(above).lone:
        return ""
    scope, folder = Scope(start), Scope(above).folder
    path = start.path if scope.lone else scope.folder
    return glob.escape(path) if path.startswith(folder) and path != folder else ""
