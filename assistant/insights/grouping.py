"""Finds the gap that a question rewords. Words that the knowledge lacks count most."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from statistics import fmean

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import BigIntegerField, Expression, Func, OuterRef, Value
from procrastinate.contrib.django import app

from assistant.models import Digest, Gap
from knowledge.models import Audience
from knowledge.search import freshness
from knowledge.search.fillers import content_words

WORDS, MEMBERS, RIVALS = 12, 10, 5  # The most that are compared: of a question, of a gap, of gaps.
LACKING = 2  # The weight of a word that no passage holds.
ALIKE, ALIKE_IN_WHAT_LACKS = 0.6, 0.45
# Asked of any subject, so never the subject.
GENERIC = """cost costs price free policy rules hours open prix tarif coute gratuit precio cuesta
    gratis цена стоит стоимость үнэ سعر 价格"""


def stems(topic: str) -> list[str]:
    """What the index of gaps' questions holds."""
    return sorted({word.removesuffix("s")[:4] for word in _words(topic)})


def gap_for(topic: str, staff: bool) -> int | Expression:
    """The id of the gap that is most like it, or else of one of its own."""
    near = Digest.objects.filter(gap__isnull=False, staff=staff, stems__overlap=stems(topic))
    rivals = Counter(near.order_by("-pk").values_list("gap", flat=True)[:100]).most_common(RIVALS)
    gaps = Gap.objects.filter(pk__in=[gap for gap, _ in rivals]).values_list(
        "pk", "state", latest()
    )
    scores = {}
    for gap, state, topics in gaps:
        if topic in topics:
            return gap
        if topics and state != Gap.State.DISMISSED:  # or another question would be dismissed unseen
            scores[gap] = fmean(_margin(topic, other, staff) for other in topics)
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= 0 else _own_id(topic, staff)


def latest() -> ArraySubquery:
    """A gap's latest topics."""
    digests = Digest.objects.filter(gap=OuterRef("pk")).order_by("-pk")
    return ArraySubquery(digests.values("topic")[:MEMBERS])


def subject(topics: Sequence[str]) -> str:
    """The word that most of these rewordings share."""
    worded = [_words(topic) for topic in set(topics)]
    uses = Counter(word for words in sorted(worded) for word in words)

    def reach(word: str) -> tuple[int, int]:
        return sum(_among(word, words) for words in worded), uses[word]

    return max(uses, key=reach, default="") if len(worded) > 1 else ""


@app.periodic(cron="*/10 * * * *")
@app.task(name="assistant.group_gaps")
def group_old_gaps(timestamp: int = 0) -> None:
    """Questions that were stored before their stems were."""
    old = Digest.objects.filter(gap__state=Gap.State.OPEN, stems=None)
    for gap, topic, staff in old.values_list("gap", "topic", "staff").distinct()[:2000]:
        freshness.latest()  # only a server follows changes by itself
        Digest.objects.filter(gap=gap, topic=topic).update(
            gap_id=gap_for(topic, staff), stems=stems(topic)
        )


def _margin(topic: str, other: str, staff: bool) -> float:
    """How far their cosine is above what makes them one subject."""
    keywords = freshness.current().keywords[Audience.STAFF if staff else Audience.PUBLIC]
    ours, theirs = _words(topic), _words(other)
    weights = {
        word: 1 if word in GENERIC.split() or keywords.knows(word) else LACKING
        for word in {*ours, *theirs}
    }
    shared = [weights[word] for word in ours if _among(word, theirs)]
    sizes = [sum(weights[word] ** 2 for word in words) for words in (ours, theirs)]
    cosine = sum(weight**2 for weight in shared) / (sqrt(sizes[0] * sizes[1]) or 1)
    return cosine - (ALIKE_IN_WHAT_LACKS if LACKING in shared else ALIKE)


def _words(topic: str) -> list[str]:
    return [word[:40] for word in dict.fromkeys(content_words(topic))][:WORDS]


def _among(word: str, others: Sequence[str]) -> bool:
    """Endings may differ."""
    return any(
        word.removesuffix("s") == other.removesuffix("s")
        or word[: (root := max(min(len(word), len(other)) - 2, 4))] == other[:root]
        for other in others
    )


def _own_id(topic: str, staff: bool) -> Expression:
    """PostgreSQL's hash of the topic, less its sign bit. Staff and visitors have separate gaps."""
    hashed = Func(
        Value(topic), int(staff), function="hashtextextended", output_field=BigIntegerField()
    )
    return hashed.bitand(2**63 - 1)
