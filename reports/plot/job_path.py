"""One job's critical path, above the streams of its GPU."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from tables import Row, Tables, integer, text

MOST_STREAMS = 10
OTHER_WORK = style.PALETTE["gpu"]["other work"]
OWN_WORK = style.PALETTE["gpu"]["computes"]


class Segment(NamedTuple):
    job: int | None
    start: int
    length: int
    reason: str
    where: str


def segment_of(row: Row) -> Segment:
    return Segment(
        integer(row["job"]),
        int(row["start_ns"]),
        int(row["duration_ns"]),
        row["reason"],
        text(row["where"]),
    )


def draw_bars(
    axes: Axes,
    window: style.Window,
    line: int,
    spans: Iterable[tuple[int, int]],
    colour: str,
) -> None:
    """None is widened, and all are one shape, so that a pixel is as strong as they fill it."""
    times = [
        window.x(time) for start, end in spans for time in (start, start, end, end)
    ]
    heights = [line + 0.35, line - 0.35, line - 0.35, line + 0.35] * (len(times) // 4)
    if times:
        axes.fill(times, heights, color=colour, linewidth=0, snap=False)


def draw(tables: Tables) -> Figure | None:
    job = next((row for row in tables.shares if row.shown), None)
    if job is None:
        return None
    by_reason = defaultdict(list)
    for segment in tables.read("path.csv", segment_of):
        if segment.job == job.job:
            by_reason[segment.reason].append(segment)
    if not by_reason:
        return None
    end = max(each.start + each.length for own in by_reason.values() for each in own)
    margin = (end - job.start) / 50
    window = style.Window(job.start - margin, end + margin, job.start)

    gpus = {(op.trial, op.device) for op in tables.ops.values() if op.job == job.job}
    by_stream = defaultdict(list)
    for op in tables.ops.values():
        if (op.trial, op.device) in gpus and window.shows(op.start, op.end):
            by_stream[op.stream].append(op)
    of_job = {op.stream for op in tables.ops.values() if op.job == job.job}
    streams = sorted(by_stream, key=lambda stream: stream not in of_job)[:MOST_STREAMS]

    keys = {}
    for row in tables.shares:
        if (
            row.job == job.job
            and row.reason in by_reason
            and row.time >= job.job_time / 200
        ):
            where = max(by_reason[row.reason], key=lambda each: each.length).where
            where = style.brief(where, 70) if row.reason == "compute" else where
            where = where if len(where) <= 70 else where[:69] + "…"
            place = f", longest in {where}" if where else ""
            label = f"{row.reason} {style.format_time(row.time)}{place}"
            keys[label] = style.key(style.reason_colour(row.reason))
    keys["its ops"] = style.key(OWN_WORK)
    if any(op.job != job.job for stream in streams for op in by_stream[stream]):
        keys["other ops"] = style.key(OTHER_WORK)

    title = f"The critical path of {job.chart} (job {job.job}), which takes {style.format_time(job.job_time)}"
    figure = style.new_figure(
        title + style.some_of(len(streams), len(by_stream), "streams"),
        max(1.9 + 0.5 * len(streams), style.legend_height(keys)),
        width=12,
    )
    axes = figure.subplots()
    for reason, own in by_reason.items():
        spans = ((each.start, each.start + each.length) for each in own)
        draw_bars(axes, window, 0, spans, style.reason_colour(reason))
    labels = ["critical path"]
    for line, stream in enumerate(streams, 1):
        ops = by_stream[stream]
        for is_own, colour in (False, OTHER_WORK), (True, OWN_WORK):
            ran = [(op.start, op.end) for op in ops if (op.job == job.job) == is_own]
            draw_bars(axes, window, line, ran, colour)
        names = tables.stream_labels.get(stream, (ops[0].process, ops[0].stream_name))
        labels.append("\n".join(style.plain(style.brief(name, 30)) for name in names))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    window.apply(axes, "the job began")
    style.legend(axes, keys)
    return figure
