"""What is measured of one running server."""

import statistics
from math import inf

import psutil

from benchmarks.race.load import ask, steadily

FIRST_TOKEN, EMBEDDING, CHUNKS = 0.4, 0.1, 20
STREAM_SECONDS, LOAD_SECONDS, ADDED_LIMIT = 5, 10, 0.25
HR_QUESTION = "Compare the RTT of Camille Martin and Karim Benali"


class Contender:
    def __init__(self, stage, server, form):
        self.stage, self.port = stage, int(server.url.rpartition(":")[2])
        self.process = psutil.Process(server.process.pid)
        first = form == "first"
        # The stand-in's own delays before the first word.
        self.floor = {
            "knowledge": EMBEDDING + FIRST_TOKEN * (1 if first else 2),
            "hr": EMBEDDING * first + FIRST_TOKEN * 3,
        }

    def pace(self, duration):
        return self.stage.standin(
            first_token=FIRST_TOKEN, embed_delay=EMBEDDING, chunks=CHUNKS, duration=duration
        )

    def knowledge(self):
        return ask(self.port, next(self.stage.questions), b"[1]")

    def hr(self):
        return ask(self.port, HR_QUESTION, b"Benali has 9", self.stage.token)

    async def light(self, kind, rate, seconds):
        """First word, CPU and tokens for each answer, under a load that every peer holds."""
        self.pace(0.5)
        await steadily(getattr(self, kind), rate, 2)  # to warm up
        self.pace(0.5)
        before = self._cpu()
        timings = await steadily(getattr(self, kind), rate, seconds)
        server, database = (1000 * (b - a) for a, b in zip(before, self._cpu(), strict=True))
        assert all(timing.end < inf for timing in timings), f"A {kind} answer was wrong."
        first_word = statistics.median(timing.first_word for timing in timings)
        return {
            "first_word_ms": round(1000 * first_word),
            "over_floor": round(first_word / self.floor[kind], 3),
            "cpu_ms": round(server / len(timings), 1),
            "postgres_ms": round(database / len(timings), 1),
            "tokens": round(self.pace(0)["tokens"] / len(timings)),
        }

    async def repeated(self):
        """Milliseconds for the whole answer to a question that was just asked."""
        question = next(self.stage.questions)
        await ask(self.port, question, b"[1]")
        self.pace(0)
        times = [(await ask(self.port, question, b"[1]")).end for _ in range(50)]
        assert self.pace(0)["calls"] == 0
        return round(1000 * statistics.median(times), 1)

    async def load(self, rates):
        """The highest of these rates held, and the memory that it took."""
        held = {"rate": 0, "memory_mb": None}
        for rate in rates:
            # A second try, since anything else on the machine can spoil one.
            if not (await self._holds(rate) or await self._holds(rate)):
                break
            held = {"rate": rate, "memory_mb": self._peak_memory()}
        return held

    async def _holds(self, rate):
        self.pace(STREAM_SECONDS)
        timings = await steadily(self.knowledge, rate, LOAD_SECONDS)
        first_words = sorted(timing.first_word for timing in timings)
        added = first_words[int(0.95 * len(timings))] - self.floor["knowledge"]
        print(f"  {rate}/s: {1000 * added:.0f} ms added at p95", flush=True)
        return added < ADDED_LIMIT and first_words[-1] < inf

    def _cpu(self):
        backends = [self.stage.postgres, *self.stage.postgres.children()]
        return sum(self.process.cpu_times()[:2]), sum(sum(p.cpu_times()[:4]) for p in backends)

    def _peak_memory(self):
        with open(f"/proc/{self.process.pid}/status") as status:  # noqa: PTH123
            return next(int(line.split()[1]) // 1024 for line in status if "VmHWM" in line)
