"""Inputs of a given size. None is the same twice, so that no cache answers."""

import itertools
import random

numbers = itertools.count()


def question(size=40):
    return f"{next(numbers)} {'how many days of leave can I carry over ' * (size // 40 + 1)}"[:size]


def handbook(site, size):
    """Markdown, with a heading for every two paragraphs."""
    edition = next(numbers)
    draw, sections = random.Random(edition), []
    for n in range(size // 900 + 1):
        paragraphs = "\n\n".join(draw.sample(site.common.texts, 2))
        sections.append(f"## Rule {n} of edition {edition}\n\n{paragraphs}\n\n")
    return "".join(sections)[:size]
