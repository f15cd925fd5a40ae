"""Import time by format and size: `python -m benchmarks.importing`. Nothing is embedded."""

import os
import time
from collections.abc import Callable
from functools import partial

import django
import orjson
from django.core.management import call_command
from docx import Document

SENTENCE = "Employees get ten days of rest in each calendar year, booked two weeks ahead. "


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def samples(divisor: int) -> dict[str, bytes]:
    """300 pages, or 20,000 rows or sections, over `divisor`."""
    from tests.knowledge.importing.files import pdf, saved, workbook

    pages = range(300 // divisor)
    rows = [(f"Question {n}?", f"{n}. {SENTENCE * 6}") for n in range(20_000 // divisor)]
    word = Document()
    for n in pages:
        word.add_heading(f"Part {n}")
        for _ in range(10):
            word.add_paragraph(SENTENCE * 4)
    return {
        "pages.pdf": pdf(*([(f"Part {n}", 14), *[SENTENCE] * 40] for n in pages)),
        "pages.docx": saved(word),
        "rows.jsonl": b"\n".join(orjson.dumps({"title": q, "content": a}) for q, a in rows),
        "rows.csv": "\n".join(f"{q};{a}" for q, a in rows).encode(),
        "rows.xlsx": saved(workbook(FAQ=rows)),
        "sections.md": "\n".join(f"## {q}\n\n{a}\n" for q, a in rows).encode(),
        "sections.html": "".join(f"<h2>{q}</h2><p>{a}</p>" for q, a in rows).encode(),
    }


def measure() -> None:
    from knowledge.importing.reading import File
    from knowledge.importing.storing import store
    from knowledge.models import Fragment, Source

    call_command("migrate", verbosity=0)
    print("file           fragments   a tenth      whole  ratio  read again")
    source, tenths = Source.built_in(Source.Kind.FOLDER), samples(10)
    for name, data in samples(1).items():
        tenth = seconds(partial(store, source, f"tenth/{name}", File.named(name, tenths[name])))
        whole = seconds(partial(store, source, name, File.named(name, data)))
        again = seconds(partial(store, source, name, File.named(name, data), overwrite=True))
        count = Fragment.objects.filter(document__key=name).count()
        print(f"{name:14}{count:10}{tenth:8.2f} s{whole:9.2f} s{whole / tenth:7.1f}{again:10.2f} s")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # a throwaway database
    django.setup()
    from config.database import postgres

    with postgres.running():
        measure()
