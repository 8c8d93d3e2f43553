"""Measures the figures of docs/performance.md. Give it the machine and the GPU to itself."""

import argparse
import json
import sqlite3
import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from processes import (
    Command,
    Finished,
    against_goal,
    interleaved,
    medians,
    run,
    side_by_side,
)
from rank_files import write_ranks

HERE = Path(__file__).resolve().parent
MILLION = 1_000_000
RECORDERS = {"record": ["record"], "light": ["record", "--light"]}


@dataclass(frozen=True)
class Bench:
    programs: Path
    nsys: str
    rounds: int
    folder: Path
    trace: Path | None

    def gpuwait(self, *words: str | Path) -> Command:
        return [self.programs / "gpuwait", *words]

    def recorders(self, command: Command) -> dict[str, Command]:
        """Each writes a trace of its own name."""
        return {
            name: self.gpuwait(*words, "-o", self.folder / name, "--", *command)
            for name, words in RECORDERS.items()
        }

    def under_nsight(self, command: Command, traced: str = "cuda") -> Command:
        options = ["-t", traced, "-s", "none", "--cpuctxsw", "none", "-f", "true"]
        return [self.nsys, "profile", *options, "-o", self.folder / "t", *command]

    def launches(self, count: int) -> Command:
        return ["taskset", "-c", "2-5", self.programs / "empty_launches", str(count)]


def one_value(database: Path, query: str) -> int:
    with closing(sqlite3.connect(database)) as connection:
        return int(connection.execute(query).fetchone()[0])


def require_ops(bench: Bench, count: int) -> None:
    for name in RECORDERS:
        kept = one_value(bench.folder / name, "SELECT count(call_ns) FROM packed_ops")
        if kept < count:
            raise SystemExit(f"{name} kept only {kept} of {count} launches")


def added(results: dict[str, list[Finished]]) -> dict[str, float]:
    each = medians("µs each", results, lambda done: done.figure("each_us"))
    return {name: time - each["untraced"] for name, time in each.items()}


def judge_stalls(results: dict[str, list[Finished]]) -> None:
    for name in RECORDERS:
        for done in results[name]:
            print(f"  {name}, [launch, µs] above 200 µs:", done.printed["stalls"])
        longest = max(done.figure("longest_us") for done in results[name])
        against_goal(f"{name}, longest launch in µs", longest, 200)


def launch(bench: Bench) -> None:
    count = 300_000
    program = bench.launches(count)
    floor = f"CUDA_INJECTION64_PATH={bench.programs / 'libcupti_floor.so'}"
    commands = {
        "untraced": program,
        "floor": ["env", floor, *program],
        **bench.recorders(program),
        "nsight": bench.under_nsight(program),
    }
    results = interleaved(commands, bench.rounds)
    require_ops(bench, count)
    cost = added(results)
    for name in RECORDERS:
        against_goal(f"{name} adds, of Nsight's", cost[name] / cost["nsight"], 0.9)
        against_goal(f"{name} adds, of the floor's", cost[name] / cost["floor"], 1.15)
    medians("launches above 200 µs", results, lambda done: len(done.printed["stalls"]))
    medians("longest launch in µs", results, lambda done: done.figure("longest_us"))
    judge_stalls(results)


def torch_op(bench: Bench) -> None:
    count = 50_000
    program: Command = [
        "taskset",
        "-c",
        "2-5",
        sys.executable,
        HERE / "torch_ops.py",
        str(count),
    ]
    commands = {
        "untraced": program,
        **bench.recorders(program),
        "torch.profiler": [*program, "--profile"],
    }
    cost = added(interleaved(commands, bench.rounds))
    require_ops(bench, count)
    for name in RECORDERS:
        share = cost[name] / cost["torch.profiler"]
        against_goal(f"{name} adds, of torch.profiler's", share, 0.6)


def untraced_us(bench: Bench, trace: Path) -> float:
    explained = run(bench.gpuwait("explain", trace, "--format", "json"))
    [answer] = json.loads(explained.output)["traces"]
    return float(answer["bottlenecks"][0]["untraced_ns"]) / 1000


def steps(bench: Bench) -> None:
    """Processes differ by a few percent, so each way to run has `rounds` of them."""
    for name in "llm", "small", "train":
        print(f"-- {name}")
        program: Command = [sys.executable, HERE / "torch_steps.py", name]
        copies = [
            replace(bench, folder=bench.folder / f"{name}{number}")
            for number in range(bench.rounds)
        ]
        commands: dict[str, Command] = {}
        for number, copy in enumerate(copies):
            copy.folder.mkdir()
            ways = {"untraced": program, **copy.recorders(program)}
            if name == "llm":
                ways["nsight"] = copy.under_nsight(program, "cuda,nvtx")
            commands |= {f"{way} {number}": command for way, command in ways.items()}
        by_way = defaultdict(list)
        for process, turns in side_by_side(commands, 8, copies[0].folder).items():
            by_way[process.split()[0]].append(turns)
        each = medians("µs a step", by_way, statistics.median)
        if name == "llm":
            ours, theirs = (
                each[way] - each["untraced"] for way in ("record", "nsight")
            )
            against_goal("record adds, of Nsight's", ours / theirs, 0.65)
        traces = {way: [copy.folder / way for copy in copies] for way in RECORDERS}
        estimates = medians(
            "µs untraced, by its trace", traces, partial(untraced_us, bench)
        )
        for way, estimate in estimates.items():
            against_goal(
                f"{way}, error of that", abs(estimate / each["untraced"] - 1), 0.1
            )


def scenario(bench: Bench) -> None:
    options = [
        "--set",
        "block_time=100us",
        "--set",
        "urgent_priority=high",
        "--set",
        "rounds=1000",
    ]
    options += ["--set", "kernel_time=1ms", "--set", "jitter=400us", "--format", "json"]
    commands = {
        name: bench.gpuwait(
            "run",
            "priority-latency",
            *options,
            "--collector",
            name,
            "-o",
            bench.folder / name,
        )
        for name in ("cupti", "probes")
    }
    results = interleaved(commands, bench.rounds)

    def microseconds(done: Finished, figure: str) -> float:
        return (
            float(json.loads(done.output)["traces"][0]["figures"][figure]["value"])
            / 1000
        )

    medians(
        "launch_latency p50 in µs", results, lambda done: microseconds(done, "short")
    )
    medians(
        "launch_latency p99 in µs",
        results,
        lambda done: microseconds(done, "short_p99"),
    )

    trace = bench.folder / "cupti"
    beyond = []
    for _ in range(bench.rounds):
        seconds = run(commands["cupti"]).seconds
        beyond.append(
            seconds
            - one_value(trace, "SELECT sum(end_ns - start_ns) FROM windows") / 1e9
        )
    print("  seconds beyond the measured windows:", *(f"{each:.3f}" for each in beyond))
    against_goal(
        "run, seconds beyond what it measures", sorted(beyond)[len(beyond) // 2], 1
    )
    packed = one_value(trace, "SELECT sum(length(blocks)) FROM packed_blocks")
    run(bench.gpuwait("export", trace, "--csv", bench.folder))
    blocks = len((bench.folder / "blocks.csv").read_bytes().splitlines()) - 1
    against_goal("bytes a block", packed / blocks, 16)


def million(bench: Bench) -> None:
    run(bench.under_nsight(bench.launches(MILLION)))
    export = bench.folder / "t.sqlite"
    report = bench.folder / "t.nsys-rep"
    commands: dict[str, Command] = {
        **bench.recorders(bench.launches(MILLION)),
        "nsight": [
            bench.nsys,
            "export",
            "--type",
            "sqlite",
            "-f",
            "true",
            "-o",
            export,
            report,
        ],
    }
    results = interleaved(commands, bench.rounds)
    require_ops(bench, MILLION)
    ours = medians(
        "seconds from the last launch to the explanation",
        {name: results[name] for name in RECORDERS},
        lambda done: done.ended - done.figure("ended"),
    )
    theirs = medians(
        "seconds to export", {"nsight": results["nsight"]}, lambda done: done.seconds
    )
    print(f"  bytes a launch, nsight: {export.stat().st_size / MILLION:.0f}")
    for name in RECORDERS:
        against_goal(f"{name}, of Nsight's export", ours[name] / theirs["nsight"], 0.3)
        size = (bench.folder / name).stat().st_size
        against_goal(f"{name}, bytes a launch", size / MILLION, 64)
    judge_stalls(results)


def torch_json(bench: Bench) -> None:
    trace = bench.trace or bench.folder / "t.json"
    if bench.trace is None:
        run(
            [
                sys.executable,
                HERE / "torch_ops.py",
                "100000",
                "--profile",
                "--export",
                trace,
            ]
        )
    load = (
        "import json, os, sys, time; start = time.monotonic(); kept = json.load(open(sys.argv[1]));"
        "print(json.dumps({'seconds': time.monotonic() - start}), flush=True); os._exit(0)"
    )
    commands: dict[str, Command] = {
        "explain": bench.gpuwait("explain", trace),
        "json.load": [sys.executable, "-c", load, trace],
    }
    results = interleaved(commands, bench.rounds)
    print(f"  {trace.stat().st_size / 1e6:.0f} MB")
    ours = medians(
        "seconds", {"explain": results["explain"]}, lambda done: done.seconds
    )
    theirs = medians(
        "seconds",
        {"json.load": results["json.load"]},
        lambda done: done.figure("seconds"),
    )
    against_goal("explain, of json.load", ours["explain"] / theirs["json.load"], 0.33)


def scale(bench: Bench) -> None:
    source = bench.trace or HERE.parent / "tests/recordings/pytorch.gpuwait.gz"
    sizes = {"1 million": MILLION, "10 million": 10 * MILLION}
    for name, ops in sizes.items():
        run([bench.programs / "repeat_trace", source, str(ops), bench.folder / name])
    results = interleaved(
        {name: bench.gpuwait("explain", bench.folder / name) for name in sizes},
        bench.rounds,
    )
    seconds = medians("seconds", results, lambda done: done.seconds)
    peak = medians("MB", results, lambda done: done.peak_bytes / 1e6)
    against_goal(
        "ten million ops, of one million",
        seconds["10 million"] / seconds["1 million"],
        12,
    )
    against_goal("bytes of memory an op", peak["10 million"] / 10, 300)


def ranks(bench: Bench) -> None:
    commands = {}
    for count in 64, 512:
        folder = bench.folder / str(count)
        folder.mkdir()
        files = write_ranks(folder, count, 37)
        commands[f"{count} ranks"] = [
            "taskset",
            "-c",
            "0,1",
            *bench.gpuwait("explain", *files),
        ]
    results = interleaved(commands, bench.rounds)
    for runs in results.values():
        if "straggler: rank 37 " not in runs[0].output:
            raise SystemExit(f"the late rank was missed:\n{runs[0].output}")
    print(results["512 ranks"][0].output)
    seconds = medians("seconds", results, lambda done: done.seconds)
    peak = medians("MB", results, lambda done: done.peak_bytes / 1e6)
    against_goal("512 ranks, seconds", seconds["512 ranks"], 60)
    against_goal("512 ranks, MB", peak["512 ranks"], 2000)
    against_goal("512 ranks, of 64", seconds["512 ranks"] / seconds["64 ranks"], 10)


def main() -> None:
    benchmarks = {
        each.__name__: each
        for each in (
            launch,
            torch_op,
            steps,
            scenario,
            million,
            torch_json,
            scale,
            ranks,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "programs", type=Path, help="the folder of gpuwait and the benchmarks' programs"
    )
    parser.add_argument("benchmark", nargs="+", choices=benchmarks)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--nsys", default="nsys")
    parser.add_argument(
        "--trace", type=Path, help="for torch_json or scale, in place of their own"
    )
    options = parser.parse_args()
    for name in options.benchmark:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            programs = options.programs.resolve()
            benchmarks[name](
                Bench(
                    programs, options.nsys, options.rounds, Path(folder), options.trace
                )
            )


if __name__ == "__main__":
    main()
