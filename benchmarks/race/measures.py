"""What is measured of one running server, with one kind of question."""

import itertools
import os
import statistics
import time
from functools import partial
from math import inf

import psutil

from benchmarks.race import usage
from benchmarks.race.load import ask, in_turn, steadily

FIRST_TOKEN, EMBEDDING, CHUNKS, ASKERS = 0.4, 0.1, 20, 20
STREAM_SECONDS, LOAD_SECONDS, ADDED_LIMIT, LATE_SHARE = 5, 10, 0.25, 0.05
STEP, PRECISION = 1.15, 1.08  # Ratios between two rates.
HR_QUESTION = "Compare the RTT of Camille Martin and Karim Benali"


class Contender:
    def __init__(self, stage, processes, doors, kind="visitor", form="first"):
        self.stage, self.doors, self.kind = stage, itertools.cycle(doors), kind
        self.processes = [psutil.Process(each.pid) for each in processes]
        first = form != "tool"
        # The stand-in's own delays before the first word.
        if kind == "hr":
            self.floor = EMBEDDING * first + FIRST_TOKEN * 3
        else:
            self.floor = EMBEDDING + FIRST_TOKEN * (1 if first else 2)

    def pace(self, duration):
        return self.stage.standin(
            first_token=FIRST_TOKEN, embed_delay=EMBEDDING, chunks=CHUNKS, duration=duration
        )

    def ask(self, **options):
        if self.kind == "hr":
            return ask(next(self.doors), HR_QUESTION, b"Benali has 9", **options)
        return ask(next(self.doors), next(self.stage.questions), b"[1]", **options)

    async def cost(self, rounds):
        """The first word and tokens of a lone answer, and its CPU among twenty askers."""
        self.pace(0.5)
        await in_turn(self.ask, ASKERS, 1)  # to warm up
        usage.settle(*self.processes)
        self.pace(0.5)
        alone = await steadily(self.ask, 4, 3)
        characters = self.stage.passages_sent()
        tokens = self.pace(0.5)["tokens"] / len(alone)
        first_word = statistics.median(timing.first_word for timing in alone)
        costs = [await self._cost_among_askers() for _ in range(rounds)]
        return {
            "first_word_ms": round(1000 * first_word),
            "over_floor": round(first_word / self.floor, 3),
            **sorted(costs, key=lambda each: each["cpu_ms"])[rounds // 2],
            "tokens": round(tokens),
            "characters": round(characters / len(alone)),
        }

    async def _cost_among_askers(self):
        timings, cost = await self._counting(in_turn(self.ask, ASKERS, 4))
        assert all(timing.end < inf for timing in timings), "An answer was wrong."
        return cost

    async def repeated(self):
        """Milliseconds for the whole answer to a question that was just asked."""
        asking = partial(ask, next(self.doors), next(self.stage.questions), b"[1]")
        await asking()
        self.pace(0)
        times = [(await asking()).end for _ in range(50)]
        assert self.pace(0)["calls"] == 0
        return round(1000 * statistics.median(times), 1)

    async def load(self, cost):
        """The highest rate held, with what an answer cost at that rate, and the memory."""
        held, lost, retried, rate = {"rate": 0}, [], set(), _estimate(cost)
        while True:
            if figures := await self._try(rate):
                held, lost = figures, [each for each in lost if each > rate]
            else:
                lost.append(rate)
            low, high = held["rate"], min(lost, default=None)
            if high is None:
                rate = max(round(low * STEP), low + 1)
            elif high > max(low * PRECISION, low + 1):
                rate = (low + high) // 2 if low else min(int(high / STEP ** len(lost)), high - 1)
                rate = max(rate, 1)
            elif high not in retried:  # Anything else on the machine can spoil one try.
                retried.add(rate := high)
            else:
                return held

    async def _try(self, rate):
        self.pace(STREAM_SECONDS)
        late, allowed = [], LATE_SHARE * rate * LOAD_SECONDS
        asking = partial(self.ask, due=self.floor + ADDED_LIMIT, overdue=lambda: late.append(1))
        timings, cost = await self._counting(
            steadily(asking, rate, LOAD_SECONDS, until=lambda: len(late) > allowed)
        )
        failed = sum(timing.end == inf for timing in timings)
        print(f"  {rate}/s: {len(late)} late and {failed} failed of {len(timings)}", flush=True)
        if failed:
            usage.settle(*self.processes)
        if failed or len(late) > allowed:
            return None
        return {"rate": rate, **cost, "memory_mb": usage.megabytes(*self.processes)}

    async def _counting(self, answers):
        """Their timings, and everyone's CPU for each."""

        def others():
            return {
                "postgres_ms": usage.cpu(self.stage.postgres),
                "standin_ms": usage.cpu(self.stage.model),
                "askers_ms": time.process_time(),
            }

        began, before = usage.cpu_by_process(*self.processes), others()
        timings = await answers
        spent = {name: seconds - before[name] for name, seconds in others().items()}
        ended = usage.cpu_by_process(*self.processes)
        spent = {"cpu_ms": sum(ended.values()) - sum(began.values()), **spent}
        cost = {name: round(1000 * seconds / len(timings), 1) for name, seconds in spent.items()}
        busy = [pid for pid in ended if ended[pid] - began.get(pid, 0) > spent["cpu_ms"] / 10]
        return timings, cost | {"processes": len(busy)}


def _estimate(cost):
    """A Python process fills one core at most, and all parties share the machine."""
    everyone = sum(cost[name] for name in ("cpu_ms", "postgres_ms", "standin_ms", "askers_ms"))
    cores = len(os.sched_getaffinity(0))
    return max(round(1000 * min(cost["processes"] / cost["cpu_ms"], cores / everyone)), 1)
