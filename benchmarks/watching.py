"""Measures what `gpuwait watch` costs, and holds it to its goals. It needs the GPU to itself."""

import argparse
import math
import operator
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

from measure import HERE, Bench
from processes import (
    Command,
    Finished,
    against_goal,
    interleaved,
    medians,
    run,
    side_by_side,
)


def watched(bench: Bench, name: str, command: Command, *options: str) -> Command:
    metrics = bench.folder / f"{name}.prom"
    return bench.gpuwait(
        "watch",
        "-o",
        bench.folder / name,
        "--metrics",
        metrics,
        *options,
        "--",
        *command,
    )


def time_steps(bench: Bench, name: str, turns: int) -> dict[str, list[list[float]]]:
    """Each way to run has `rounds` processes, and all take short turns."""
    print(f"-- {name}")
    program: Command = [sys.executable, HERE / "torch_steps.py", name]
    folder = bench.folder / name
    folder.mkdir()
    commands: dict[str, Command] = {
        "nsight 0": bench.under_nsight(program, "cuda,nvtx")
    }
    for number in range(bench.rounds):
        if number < 2:
            commands[f"untraced {number}"] = program
        commands[f"watch {number}"] = watched(bench, f"{name}{number}", program)
        commands[f"record {number}"] = bench.gpuwait(
            "record", "-q", "-o", folder / str(number), "--", *program
        )
    by_way = defaultdict(list)
    for process, times in side_by_side(commands, turns, folder).items():
        by_way[process.split()[0]].append(times)
    return by_way


def steps(bench: Bench) -> None:
    for name in "graphed", "gemms":
        each = medians("µs a step", time_steps(bench, name, 8), statistics.median)
        against_goal("watch, of untraced", each["watch"] / each["untraced"], 1.02)


def llm(bench: Bench) -> None:
    """Its processes differ by more than the recorders do, so it needs many rounds.

    A turn is compared with its neighbour's, which the host's drift slows alike.
    """
    times = time_steps(bench, "llm", 20)
    medians("µs a step", times, statistics.median)
    ratios = [
        statistics.median(map(operator.truediv, watch, record))
        for watch, record in zip(times["watch"], times["record"], strict=True)
    ]
    mean = statistics.mean(ratios)
    error = statistics.stdev(ratios) / math.sqrt(len(ratios))
    print(f"  of record: {mean:.4f}, with a standard error of {error:.4f}")
    against_goal("watch, of record", mean, 1)


def tails(bench: Bench) -> None:
    for launches in 20, 200:
        print(f"-- {launches} launches a request")
        program: Command = [bench.programs / "requests", "4", str(launches)]
        commands = {
            "untraced": program,
            "watch": watched(bench, "tails", program),
            "nsight": bench.under_nsight(program, "cuda,nvtx"),
        }
        results = interleaved(commands, bench.rounds)
        for stat in "p50", "p99", "p99.9", "p99.99":
            medians(f"{stat} in µs", results, partial(Finished.figure, name=stat))


def members_of(session: int) -> dict[int, str]:
    """The names of its living processes, by pid."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = path.read_text().partition("(")[2].rpartition(") ")
            if int(rest.split()[3]) == session and rest[0] != "Z":
                found[int(path.parent.name)] = name
    return found


def resident_mb(pid: int) -> float:
    return (
        int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        * os.sysconf("SC_PAGESIZE")
        / 1e6
    )


def jobs_so_far(metrics: Path) -> int:
    return int(re.findall(r"_seconds_count\S* (\d+)", metrics.read_text())[0])


def soak(bench: Bench) -> None:
    """Five minutes at the full rate of launches, with a threshold that CUPTI's stalls pass.

    The window is asked to keep more than it may, so it is full whatever the host's speed.
    """
    program: Command = [bench.programs / "requests", "300", "200"]
    readings: dict[str, list[float]] = defaultdict(list)
    with subprocess.Popen(
        watched(bench, "soak", program, "--over", "1500us", "--keep", "1min"),
        start_new_session=True,
    ) as watcher:
        while watcher.poll() is None:
            for pid, name in members_of(watcher.pid).items():
                with suppress(OSError):
                    readings[name].append(resident_mb(pid))
            with suppress(OSError, IndexError):
                readings["jobs"].append(jobs_so_far(bench.folder / "soak.prom"))
            time.sleep(0.5)
    jobs = readings["jobs"]
    marks = [jobs[i * (len(jobs) - 1) // 5] for i in range(6)]
    print("  requests in each fifth:", *(b - a for a, b in pairwise(marks)))
    for name in "gpuwait", "requests":
        fifth = len(readings[name]) // 5
        parts = [
            statistics.median(readings[name][i * fifth :][:fifth]) for i in range(5)
        ]
        print(
            f"  {name}, MB in each fifth:",
            *(f"{each:.0f}" for each in parts),
            f"(at most {max(readings[name]):.0f})",
        )
        against_goal(f"{name}, its last fifth of its second", parts[4] / parts[1], 1.05)
    metrics = (bench.folder / "soak.prom").read_text()
    print(
        *(line for line in metrics.splitlines() if not re.match(r"#|.*_bucket", line)),
        sep="\n",
    )
    for name in "lost_records_total", "unexamined_seconds_total":
        against_goal(
            name,
            float(re.findall(rf"^gpuwait_{name} (.*)", metrics, re.MULTILINE)[0]),
            0,
        )


def kill_one(bench: Bench, seed: int) -> subprocess.Popen[bytes]:
    dice = random.Random(seed)
    server = [
        "sh",
        "-c",
        '"$0" 4 20 & "$0" 4 20 & wait',
        str(bench.programs / "requests"),
    ]
    watcher = subprocess.Popen(
        watched(bench, f"kill{seed}", server),
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    time.sleep(dice.uniform(0.5, 2))
    name = ("gpuwait", "sh", "requests")[seed % 3]
    os.kill(
        dice.choice(
            [pid for pid, own in members_of(watcher.pid).items() if own == name]
        ),
        signal.SIGKILL,
    )
    return watcher


def kills(bench: Bench) -> None:
    """Kills the watcher, the program or one of its two workers, twenty times."""
    watchers = [kill_one(bench, seed) for seed in range(20)]
    deadline = time.monotonic() + 40
    while time.monotonic() < deadline and any(
        each.poll() is None or members_of(each.pid) for each in watchers
    ):
        time.sleep(0.2)
    against_goal(
        "processes left", sum(len(members_of(each.pid)) for each in watchers), 0
    )
    saves = sorted(bench.folder.glob("kill*/*.gpuwait"))
    crashes = [each for each in saves if each.name.startswith("crash")]
    told = [
        each
        for each in saves
        if "partial" in run(bench.gpuwait("summary", each)).output.lower()
    ]
    print(
        f"  {len(saves)} saves open; {len(crashes)} are of a crash, and {len(told)} say that they are partial"
    )
    for each in crashes:
        print(f"  {each.parent.name}: {'partial' if each in told else 'whole'}")


def main() -> None:
    benchmarks = {each.__name__: each for each in (steps, llm, tails, soak, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "programs", type=Path, help="the folder of gpuwait and the benchmarks' programs"
    )
    parser.add_argument("benchmark", nargs="+", choices=benchmarks)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--nsys", default="nsys")
    options = parser.parse_args()
    for name in options.benchmark:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](
                Bench(
                    options.programs.resolve(),
                    options.nsys,
                    options.rounds,
                    Path(folder),
                    None,
                )
            )


if __name__ == "__main__":
    main()
