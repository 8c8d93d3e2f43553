"""Reads the CSV files. Times are nanoseconds; what is unknown is None or empty."""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

Record = TypeVar("Record")
Row = dict[str, str]

FIRST_FILES = (
    "ops.csv",
    "jobs.csv",
    "summary.csv",
    "blocks.csv",
    "slices.csv",
    "waits.csv",
)
# Release 0.1.0 did not write these.
FIGURE_FILES = "streams.csv", "tails.csv", "causes.csv", "highlights.csv", "shares.csv"


class BadInput(Exception):
    """Its message is for the user."""


class Trial(NamedTuple):
    """What ran together: one point of one trace, or a task's run alone."""

    trace: str
    point: str
    alone: bool


class Op(NamedTuple):
    id: int
    trial: Trial
    process: str
    device: str
    stream: int
    stream_name: str
    priority: int
    task: str
    step: str
    name: str
    job: int | None
    launch: int | None
    start: int
    end: int

    @property
    def label(self) -> str:
        return ".".join(filter(None, (self.task, self.step))) or self.name


class Job(NamedTuple):
    id: int | None  # None for a range
    release: int
    start_latency: int | None


class Wait(NamedTuple):
    op: int
    phase: str
    cause: str
    start: int
    end: int


class Highlight(NamedTuple):
    """A wait that a figure can be drawn around."""

    figure: str
    op: int
    cause: str
    start: int
    length: int
    blocker: int | None


class Share(NamedTuple):
    """The time of one reason on a job's path."""

    trace: str
    chart: str
    job: int | None  # None for the mean of the chart's jobs
    start: int
    job_time: int
    reason: str
    time: int
    main_reason: str
    start_up: bool
    shown: bool


class Block(NamedTuple):
    op: int
    sm: int
    start: int
    end: int


class Slice(NamedTuple):
    trial: Trial
    device: str
    process: str
    start: int
    end: int


class Reading(NamedTuple):
    trial: Trial
    task: str  # empty unless it is the figure of a whole task, with all its copies
    metric: str
    stat: str
    value: float
    low: float | None
    high: float | None
    overloaded: bool
    parameters: dict[str, str]


def text(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return sys.intern(cell[1:] if re.match("'[-=+@\t\r]", cell) else cell)


def integer(cell: str) -> int | None:
    return int(cell) if cell else None


def trial_of(row: Row) -> Trial:
    return Trial(text(row["trace"]), row["point"], row.get("alone") == "1")


def op_of(row: Row) -> Op:
    return Op(
        id=int(row["op_id"]),
        trial=trial_of(row),
        process=text(row["process"]),
        device=row["device"],
        stream=int(row["stream"]),
        stream_name=text(row["stream_name"]),
        priority=int(row["priority"] or 0),
        task=text(row["task"]),
        step=text(row["step"]),
        name=text(row["name"]),
        job=integer(row["job"]),
        launch=integer(row["launch_ns"]),
        start=int(row["start_ns"]),
        end=int(row["end_ns"]),
    )


def job_of(row: Row) -> Job:
    return Job(
        id=integer(row["job"]),
        release=int(row["release_ns"]),
        start_latency=integer(row["start_latency_ns"]),
    )


def wait_of(row: Row) -> Wait:
    start = int(row["start_ns"])
    return Wait(
        op=int(row["op_id"]),
        phase=sys.intern(row["phase"]),
        cause=sys.intern(row["cause"]),
        start=start,
        end=start + int(row["duration_ns"]),
    )


def highlight_of(row: Row) -> Highlight:
    return Highlight(
        figure=row["figure"],
        op=int(row["op_id"]),
        cause=row["cause"],
        start=int(row["start_ns"]),
        length=int(row["duration_ns"]),
        blocker=integer(row["blocker_id"]),
    )


def share_of(row: Row) -> Share:
    return Share(
        trace=text(row["trace"]),
        chart=text(row["chart"]),
        job=integer(row["job"]),
        start=int(row["start_ns"] or 0),
        job_time=int(row["job_time_ns"]),
        reason=sys.intern(row["reason"]),
        time=int(row["time_ns"]),
        main_reason=sys.intern(row["main_reason"]),
        start_up=row["start_up"] == "1",
        shown=row["shown"] == "1",
    )


def block_of(row: Row) -> Block:
    return Block(*(int(row[name]) for name in ("op_id", "sm", "start_ns", "end_ns")))


def slice_of(row: Row) -> Slice:
    start, end = int(row["start_ns"]), int(row["end_ns"])
    return Slice(trial_of(row), row["device"], text(row["process"]), start, end)


def reading_of(row: Row) -> Reading:
    columns = list(row)
    parameters = columns[columns.index("trace") + 1 :]
    return Reading(
        trial=trial_of(row),
        task="" if row["step"] or row["copy"] else text(row["task"]),
        metric=row["metric"],
        stat=row["stat"],
        value=float(row["value"]),
        low=float(row["ci_low"]) if row["ci_low"] else None,
        high=float(row["ci_high"]) if row["ci_high"] else None,
        overloaded=row["overloaded"] == "1",
        parameters={text(name): text(row[name]) for name in parameters if row[name]},
    )


class Tables:
    """Each file is read when it is first needed. A missing one has no rows."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not any((folder / name).is_file() for name in FIRST_FILES + FIGURE_FILES):
            raise BadInput(
                f"{folder}: no CSV files of gpuwait are there; "
                "write them with `gpuwait export TRACE --csv DIR`"
            )

    def read(self, name: str, parse: Callable[[Row], Record]) -> Iterator[Record]:
        path = self.folder / name
        if not path.exists():
            return
        csv.field_size_limit(2**31 - 1)
        with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            lines = csv.reader(file)
            try:
                header: list[str] = next(lines, [])
                for cells in filter(None, lines):
                    if len(cells) != len(header):
                        raise ValueError(
                            f"{len(cells)} cells for {len(header)} columns"
                        )
                    yield parse(dict(zip(header, cells)))
            except (KeyError, ValueError, csv.Error) as error:
                what = f"no column {error}" if isinstance(error, KeyError) else error
                raise BadInput(
                    f"{path}:{lines.line_num}: {what}; export the trace again"
                ) from error

    @cached_property
    def ops(self) -> dict[int, Op]:
        return {op.id: op for op in self.read("ops.csv", op_of)}

    @cached_property
    def jobs(self) -> list[Job]:
        return list(self.read("jobs.csv", job_of))

    @cached_property
    def waits(self) -> list[Wait]:
        """Those of ops that ops.csv has, so that it may be cut down by hand."""
        return [wait for wait in self.read("waits.csv", wait_of) if wait.op in self.ops]

    def highlight(self, figure: str) -> Highlight | None:
        """The figure's first whose op is in ops.csv."""
        rows = self.read("highlights.csv", highlight_of)
        return next((r for r in rows if r.figure == figure and r.op in self.ops), None)

    @cached_property
    def stream_labels(self) -> dict[int, tuple[str, str]]:
        """By stream: its process's label, and its own."""

        def parse(row: Row) -> tuple[int, tuple[str, str]]:
            return int(row["stream"]), (text(row["process_label"]), text(row["label"]))

        return dict(self.read("streams.csv", parse))

    @cached_property
    def shares(self) -> list[Share]:
        return list(self.read("shares.csv", share_of))

    @cached_property
    def blocks(self) -> list[Block]:
        return [
            each for each in self.read("blocks.csv", block_of) if each.op in self.ops
        ]

    @cached_property
    def slices(self) -> list[Slice]:
        return list(self.read("slices.csv", slice_of))

    @cached_property
    def readings(self) -> list[Reading]:
        return list(self.read("summary.csv", reading_of))
