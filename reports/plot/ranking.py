"""Chooses the waits that count, as docs/explain.md ranks them."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from tables import Op, Tables, Wait


class Requests:
    """The ranges that `export --range` took as jobs."""

    def __init__(self, tables: Tables) -> None:
        spans = defaultdict(list)
        for job in tables.jobs:
            if job.id is None and job.response is not None:
                key = job.scene.trace, job.process
                spans[key].append((job.release, job.release + job.response))
        self.starts = {key: sorted(start for start, _ in spans[key]) for key in spans}
        self.ends = {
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


def severity(wait: Wait) -> tuple[int, int]:
    """Where nothing is held up for longer than a launch, the longest queue decides."""
    held = wait.cause != "launch" and wait.at_head > 30_000
    return wait.at_head if held else 0, wait.end - wait.start
