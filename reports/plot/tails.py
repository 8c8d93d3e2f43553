"""Latency tails: the share of jobs at or above each latency, on log axes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from points import Points
from sweep import most_urgent_first
from tables import Tables

MOST_ROWS = 6


def draw_panel(axes: Axes, curves: dict[int, Sequence[int]], sample: str) -> None:
    # Clock error can put a latency at or below zero, where a log axis has no place.
    drawn: list[int] = []
    for index, samples in curves.items():
        longest = sorted((each for each in samples if each > 0), reverse=True)
        if not longest:
            continue
        shares = [rank / len(samples) for rank in range(1, len(longest) + 1)]
        # The longest has a hollow marker, which shows where two curves coincide.
        axes.step(
            longest, shares, where="pre", markevery=[0], **style.series_line(index)
        )
        drawn += longest[:1] + longest[-1:]
    if not drawn:
        axes.set_axis_off()
        return
    axes.set(xscale="log", yscale="log", ylabel=f"share of {sample}s at or above")
    style.log_time_axis(axes.xaxis, drawn)
    axes.set_ylim(min(0.07, 0.6 / max(map(len, curves.values()))), 1.3)
    axes.yaxis.set_major_locator(LogLocator(numticks=12))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid()


def draw(tables: Tables) -> Figure | None:
    points = Points(tables)
    # By row, then by curve: each sample's start latency and response.
    rows: dict[str, dict[str, list[tuple[int, int]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for job in tables.jobs:
        if job.scene.alone or job.start_latency is None or job.response is None:
            continue
        rows[job.task][points.label(job.scene)].append(
            (job.start_latency, job.response)
        )
    sample, since = ("job", "release") if rows else ("op", "launch")
    for op in [] if rows else tables.ops.values():
        if op.launch is not None and not op.scene.alone:
            label = f"{points.label(op.scene)} {style.stream_label(op)}".strip()
            rows[style.process_label(op.process)][label].append(
                (op.start - op.launch, op.end - op.launch)
            )
    if not rows:
        return None

    # A point has the same colour in every row.
    labels = list(dict.fromkeys(label for curves in rows.values() for label in curves))
    place = {task: at for at, task in enumerate(most_urgent_first(tables))}
    names = sorted(rows, key=lambda name: place.get(name, len(place)))[:MOST_ROWS]
    whose = "tasks" if sample == "job" else "processes"
    title = "Latency tails" + style.some_of(len(names), len(rows), whose)
    kept = {name: list(rows[name])[: style.MOST_SERIES] for name in names}
    heights = [max(2.9, style.legend_height(kept[name])) for name in names]
    figure = style.new_figure(title, 0.3 + sum(heights), 11.5)
    grid = figure.subplots(len(names), 2, squeeze=False)
    for name, panels in zip(names, grid):
        order = labels if len(labels) <= style.MOST_SERIES else kept[name]
        curves = {order.index(label): rows[name][label] for label in kept[name]}
        for column, (metric, end) in enumerate(
            [("start latency", "start"), ("response", "end")]
        ):
            axes = panels[column]
            samples: dict[int, Sequence[int]] = {
                index: [pair[column] for pair in pairs]
                for index, pairs in curves.items()
            }
            draw_panel(axes, samples, sample)
            axes.set_title(
                style.plain(f"{style.brief(name, 28)}: {metric}"), loc="left"
            )
            axes.set_xlabel(f"time from {since} to {end}")
        keys = {
            f"{order[index]} (n={len(pairs):,})".strip(): Line2D(
                [], [], **style.series_line(index)
            )
            for index, pairs in curves.items()
        }
        style.legend(panels[1], keys, len(rows[name]) - len(curves))
    return figure
