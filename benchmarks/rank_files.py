"""Writes the PyTorch traces of a made-up job, in which one rank loads its batch slowly."""

import gzip
import json
import random
from pathlib import Path
from typing import Any

STEPS = 20
LAYERS = 50  # each of 19 kernels and an all-reduce
START_NS = 1_700_000_000 * 10**9


def events(is_late: bool, ranks: int) -> list[dict[str, Any]]:
    rhythm = random.Random(1)  # the same on all ranks
    found: list[dict[str, Any]] = []

    def add(category: str, name: str, start: int, length: int, **args: object) -> None:
        where = {"pid": 0, "tid": 7} if category == "kernel" else {"pid": 9, "tid": 9}
        times = {"ts": start, "dur": length}
        found.append(
            {"ph": "X", "cat": category, "name": name, **where, **times, "args": args}
        )

    def launch(name: str, start: int, length: int, **args: object) -> None:
        link = {"correlation": len(found)}
        shape = {
            "grid": [64, 1, 1],
            "block": [128, 1, 1],
            "device": 0,
            "context": 1,
            "stream": 7,
        }
        add("cuda_runtime", "cudaLaunchKernel", start - 10, 5, **link)
        add("kernel", name, start, length, **link, **shape, **args)

    group = {
        "Collective name": "allreduce",
        "Process Group Name": "0",
        "Group size": ranks,
    }
    now = 1000
    for step in range(STEPS):
        began = now
        add("user_annotation", "load_batch", now + 1, 8000 if is_late else 50)
        early = 0 if is_late else 7950
        now += 8020
        for _ in range(LAYERS):
            for kernel in range(19):
                length = rhythm.randint(20, 40)
                launch(f"kernel_{kernel}", now - early, length)
                now += length + 1
            launch(
                "ncclDevKernel_AllReduce_Sum_f32_RING_LL",
                now - early,
                early + 100,
                **group,
            )
            now, early = now + 120, 0
        add("user_annotation", f"ProfilerStep#{step}", began, now - began - 15)
    return found


def write_ranks(folder: Path, ranks: int, late: int) -> list[Path]:
    """Each has a host and a clock of its own. A file is two gzip members, so that its events are packed once."""
    bodies = {
        is_late: gzip.compress(
            f'"traceEvents": {json.dumps(events(is_late, ranks))}}}'.encode()
        )
        for is_late in (False, True)
    }
    clocks = random.Random(2)
    paths = [folder / f"rank{rank}.json.gz" for rank in range(ranks)]
    for rank, path in enumerate(paths):
        head = {
            "schemaVersion": 1,
            "distributedInfo": {"rank": rank, "world_size": ranks},
            "host_name": f"node{rank}",
            "baseTimeNanoseconds": START_NS + clocks.randrange(10**9),
        }
        path.write_bytes(
            gzip.compress(f"{json.dumps(head)[:-1]},".encode()) + bodies[rank == late]
        )
    return paths
