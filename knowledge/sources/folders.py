"""Importing files and folders from disk, with an outcome for each file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from django.db.models import Q
from django.utils.translation import gettext as _

from knowledge.importing.batch import SKIPPED, Found, Outcome, store_all
from knowledge.importing.formats import media_type_of
from knowledge.importing.limits import Refused
from knowledge.models import Collection, ImportStatus, Source
from knowledge.sources import disk, pruning
from knowledge.sources.bounds import Bounds
from knowledge.sources.moves import Moves
from knowledge.sources.neighbours import Neighbours


def import_paths(
    source: Source,
    paths: Iterable[Path],
    *,
    audience: str | None = None,
    collection: Collection | None = None,
    overwrite: bool = False,
    share: bool = False,
    scans: bool = False,
    prune: bool = False,
    force: bool = False,
    bounds: Bounds | None = None,
) -> Iterator[Outcome]:
    """The work is done as the outcomes are taken. Nothing is embedded.

    `prune` ends by removing the documents whose file is gone; with `force`, however many they are.
    It also lets a moved file keep its document. Nothing outside `bounds` is read or pruned.
    """
    roots = [*map(disk.locate, paths)]
    # A missing folder may only be unmounted: it is refused, and never pruned.
    pruned = [r for r in roots if prune and (r.is_dir() or pruning.is_orphan(source, r))]
    named = {disk.key_of(root) for root in roots}
    seen: set[str] = set()
    neighbours = Neighbours()
    scope = bounds.keys() if bounds else Q()
    moves = Moves(each for root in pruned for each in pruning.orphans(source, root, scope))
    moved: dict[str, str] = {}
    within = roots[0] if bounds else None

    def found() -> Iterator[Found]:
        for each in _entries(root for root in roots if root.is_dir() or root not in pruned):
            if isinstance(each, OSError):
                key = disk.key_of(Path(each.filename))
                if not (bounds and bounds.leaves_out(key)):
                    yield _refusal(key, each)
            elif (key := disk.key_of(each)) not in named and bounds and not bounds.covers(key):
                continue
            elif key not in named and not media_type_of(key):
                yield Outcome(SKIPPED, key, _("Not a supported type of file."))
            elif key not in named and media_type_of(key).startswith("image/") and not scans:
                yield Outcome(SKIPPED, key, _("A picture, which only --transcribe reads."))
            elif key not in seen:
                seen.add(key)
                try:
                    file = disk.load(each, within)
                except (Refused, OSError) as error:
                    yield _refusal(key, error)
                    continue
                styles = neighbours.styles_of(each, file, within)
                file = replace(file, repeated=neighbours.repeated_in(each), styles=styles)
                if earlier := moves.follow(key, file):
                    moved[key] = _("Moved from %s.") % earlier
                yield key, file

    outcomes = store_all(
        source,
        found(),
        audience=audience,
        collection=collection,
        overwrite=overwrite,
        share=share,
        scans=scans,
    )
    for outcome in outcomes:
        if outcome.status == SKIPPED and outcome.key in named:
            outcome = replace(outcome, status=ImportStatus.REFUSED)
        if outcome.key in moved:
            outcome = replace(outcome, detail=f"{moved[outcome.key]} {outcome.detail}".strip())
        yield outcome
    yield from pruning.remove_gone(source, pruned, seen, scope, overwrite=overwrite, force=force)


def count_files(paths: Iterable[Path]) -> int:
    """About how many outcomes to expect, for showing progress."""
    return sum(1 for _each in _entries(map(disk.locate, paths)))


def _entries(roots: Iterable[Path]) -> Iterator[Path | OSError]:
    for root in roots:
        yield from disk.walk(root) if root.is_dir() else [root]


def _refusal(key: str, error: Refused | OSError) -> Outcome:
    return Outcome(ImportStatus.REFUSED, key, str(getattr(error, "strerror", error)))
