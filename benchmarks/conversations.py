"""Times the search of one user's conversations: `python -m benchmarks.conversations [COUNT]`.

It fails when a search takes more than 100 ms, from request to response.
"""

import random
import statistics
import sys
import time

from benchmarks import throwaway  # noqa: F401

# isort: split
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from assistant.models import Conversation, Turn
from config.database import postgres, schema

BUDGET_MS, RUNS, TURNS, BATCH = 100, 7, 3, 500
# Each language's letters, and a phrase that is in every one of its answers.
LANGUAGES = {
    "en": ("abcdefghilmnoprstu", "annual leave"),
    "fr": ("abcdeéèfgilmnoprstu", "congés payés"),
    "es": ("abcdeíñgilmnoprstu", "días libres"),
    "ru": ("абвгдеиклмнопрстуя", "ежегодный отпуск"),
    "mn": ("абгдэилмноөрстуүх", "ээлжийн амралт"),
    "ar": ("ابتجدرسعفقكلمنهوي", "الإجازة السنوية"),
    "zh": ("".join(map(chr, range(0x4E00, 0x5200))), "带薪年假"),
}
chance = random.Random(0)
VOCABULARY = {
    lang: [
        "".join(chance.choices(letters, k=2 if lang == "zh" else chance.randint(3, 9)))
        for _ in range(5000)
    ]
    for lang, (letters, _phrase) in LANGUAGES.items()
}


def prose(lang: str, words: int) -> str:
    """Made-up words, a few of them common and most of them rare."""
    picked = (VOCABULARY[lang][int(5000 ** chance.random()) - 1] for _ in range(words))
    return ("" if lang == "zh" else " ").join(picked)


def fill(user: User, count: int) -> None:
    for start in range(0, count, BATCH):
        langs = chance.choices(list(LANGUAGES), k=min(BATCH, count - start))
        made = Conversation.objects.bulk_create(
            Conversation(user=user, lang=lang, title=prose(lang, 8)[:80]) for lang in langs
        )
        Turn.objects.bulk_create(
            Turn(
                conversation=each,
                question=prose(each.lang, 12),
                reply=f"{prose(each.lang, 80)} {LANGUAGES[each.lang][1]} Parloir.",
            )
            for each in made
            for _ in range(TURNS)
        )


def measure(client: Client, words: str) -> tuple[float, int]:
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        response = client.get("/api/v1/ai/conversations", {"q": words})
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times), len(response.json()["results"])


def main(count: int) -> str | int:
    schema.prepare()
    user, other = (User.objects.create(username=name) for name in ("searcher", "other"))
    started = time.perf_counter()
    fill(user, count)
    print(f"Storing a turn: {1000 * (time.perf_counter() - started) / count / TURNS:.2f} ms")
    fill(other, count // 5)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    client = Client(headers={"host": "localhost"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    searches = {"in every answer": "parloir", "one letter": "a", "nowhere": "zzzzzz"}
    for lang, (_letters, phrase) in LANGUAGES.items():
        searches |= {f"{lang}, common": phrase, f"{lang}, rare": VOCABULARY[lang][4000]}
    figures = {name: measure(client, words) for name, words in searches.items()}
    for name, (ms, found) in figures.items():
        print(f"{name:16} {ms:5.0f} ms {found:3} listed")
    missed = [name for name, (ms, _found) in figures.items() if ms > BUDGET_MS]
    return f"Over budget: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    with postgres.running():
        sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10_000))
