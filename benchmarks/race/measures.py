"""What is measured of one running server."""

import statistics
from math import inf

import psutil

from benchmarks.race.load import ask, in_turn, steadily

FIRST_TOKEN, EMBEDDING, CHUNKS, ASKERS = 0.4, 0.1, 20, 20
STREAM_SECONDS, LOAD_SECONDS, ADDED_LIMIT = 5, 10, 0.25
HR_QUESTION = "Compare the RTT of Camille Martin and Karim Benali"


class Contender:
    def __init__(self, stage, server, form):
        self.stage, self.port = stage, int(server.url.rpartition(":")[2])
        self.process = psutil.Process(server.process.pid)
        first = form != "tool"
        # The stand-in's own delays before the first word.
        self.floor = {
            "knowledge": EMBEDDING + FIRST_TOKEN * (1 if first else 2),
            "staff": EMBEDDING + FIRST_TOKEN * (1 if first else 2),
            "hr": EMBEDDING * first + FIRST_TOKEN * 3,
        }

    def pace(self, duration):
        return self.stage.standin(
            first_token=FIRST_TOKEN, embed_delay=EMBEDDING, chunks=CHUNKS, duration=duration
        )

    def knowledge(self):
        return ask(self.port, next(self.stage.questions), b"[1]")

    def staff(self):
        return ask(self.port, next(self.stage.questions), b"[1]", self.stage.token)

    def hr(self):
        return ask(self.port, HR_QUESTION, b"Benali has 9", self.stage.token)

    async def cost(self, kind):
        """The first word and tokens of a lone answer, and its CPU among twenty askers."""
        asking = getattr(self, kind)
        self.pace(0.5)
        await in_turn(asking, ASKERS, 1)  # to warm up
        self.pace(0.5)
        alone = await steadily(asking, 4, 3)
        tokens = self.pace(0.5)["tokens"] / len(alone)
        first_word = statistics.median(timing.first_word for timing in alone)
        server, database = sorted([await self._cpu_each(asking) for _ in range(3)])[1]
        return {
            "first_word_ms": round(1000 * first_word),
            "over_floor": round(first_word / self.floor[kind], 3),
            "cpu_ms": round(server, 1),
            "postgres_ms": round(database, 1),
            "tokens": round(tokens),
        }

    async def _cpu_each(self, asking):
        before, timings, after = self._cpu(), await in_turn(asking, ASKERS, 4), self._cpu()
        assert all(timing.end < inf for timing in timings), "An answer was wrong."
        return [1000 * (b - a) / len(timings) for a, b in zip(before, after, strict=True)]

    async def repeated(self):
        """Milliseconds for the whole answer to a question that was just asked."""
        question = next(self.stage.questions)
        await ask(self.port, question, b"[1]")
        self.pace(0)
        times = [(await ask(self.port, question, b"[1]")).end for _ in range(50)]
        assert self.pace(0)["calls"] == 0
        return round(1000 * statistics.median(times), 1)

    async def load(self, kind):
        """The highest rate held, to within a tenth, and the peak memory at 100 a second."""
        held, lost, memory = 0, None, None
        while not lost or lost - held > max(held / 10, 5):
            rate = (held + lost) // 2 if lost else 2 * held or 25
            # A second try, since anything else on the machine can spoil one.
            if await self._holds(kind, rate) or await self._holds(kind, rate):
                held, memory = rate, self._peak_memory() if rate == 100 else memory
            else:
                lost = rate
        return {"rate": held, "memory_mb_at_100": memory}

    async def _holds(self, kind, rate):
        self.pace(STREAM_SECONDS)
        timings = await steadily(getattr(self, kind), rate, LOAD_SECONDS)
        first_words = sorted(timing.first_word for timing in timings)
        added = first_words[int(0.95 * len(timings))] - self.floor[kind]
        print(f"  {rate}/s: {1000 * added:.0f} ms added at p95", flush=True)
        return added < ADDED_LIMIT and first_words[-1] < inf

    def _cpu(self):
        backends = [self.stage.postgres, *self.stage.postgres.children()]
        return sum(self.process.cpu_times()[:2]), sum(sum(p.cpu_times()[:4]) for p in backends)

    def _peak_memory(self):
        with open(f"/proc/{self.process.pid}/status") as status:  # noqa: PTH123
            return next(int(line.split()[1]) // 1024 for line in status if "VmHWM" in line)
