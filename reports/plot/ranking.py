"""Chooses the waits that count, as docs/explain.md ranks them."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from tables import Op, Tables, Wait

LONGEST_LAUNCH = 30_000


class Requests:
    """The ranges that `export --range` took as jobs."""

    def __init__(self, tables: Tables) -> None:
        spans = defaultdict(list)
        for job in tables.jobs:
            if job.id is None and job.response is not None:
                key = job.scene.trace, job.process
                spans[key].append((job.release, job.release + job.response))
        self.starts = {key: sorted(start for start, _ in spans[key]) for key in spans}
        self.ends: dict[tuple[str, str], list[int]] = {
            key: list(accumulate((end for _, end in sorted(spans[key])), max))
            for key in spans
        }

    def hold(self, op: Op, wait: Wait) -> bool:
        key = op.scene.trace, op.process
        begun = bisect_right(self.starts.get(key, []), wait.start)
        return begun > 0 and op.end <= self.ends[key][begun - 1]


def is_hidden_sync(wait: Wait) -> bool:
    asked_for = (
        wait.detail.endswith("Synchronize") or wait.detail == "a synchronous copy"
    )
    return wait.cause == "host_sync" and not asked_for


def ranked(tables: Tables) -> Iterator[tuple[Op, Wait]]:
    """Without warm-ups, runs alone, and the host's idle time between jobs."""
    with_jobs = {(job.scene, job.task) for job in tables.jobs}
    requests = Requests(tables)
    for wait in tables.waits:
        op = tables.ops[wait.op]
        warms_up = op.job is None and (op.scene, op.task) in with_jobs
        if op.scene.alone or warms_up:
            continue
        in_job = op.job is not None or requests.hold(op, wait)
        if in_job or wait.phase != "before_launch" or is_hidden_sync(wait):
            yield op, wait


def worst_wait(tables: Tables) -> tuple[Op, Wait] | None:
    """Where nothing is held up for longer than a launch, the longest wait of all."""
    first_ops: dict[int | None, Op] = {}
    for op in sorted(tables.ops.values(), key=lambda op: op.start):
        first_ops.setdefault(op.job, op)

    def severity(pair: tuple[Op, Wait]) -> tuple[int, int]:
        op, wait = pair
        length, counted = wait.end - wait.start, wait.at_head
        # A job behind another task's work is not in a queue of its own making.
        if wait.cause == "stream_order" and op.job is not None:
            ahead = op if wait.blocker is None else tables.ops.get(wait.blocker, op)
            if ahead.task != op.task and first_ops[op.job] is op:
                counted = length
        held = wait.cause != "launch" and counted > LONGEST_LAUNCH
        return length if held else 0, length

    waits = list(ranked(tables))
    return max(waits, key=severity) if waits else None
