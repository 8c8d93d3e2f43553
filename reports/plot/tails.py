"""Latency tails: the share of jobs at or above each latency, on log axes."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from points import Points
from tables import Row, Tables, Trial, text, trial_of

MOST_ROWS = 6


class Corner(NamedTuple):
    """A row of tails.csv: `rank` of a curve's `samples` reach this latency."""

    trial: Trial
    chart: tuple[str, str]  # its title, and whether a sample is a job or an op
    curve: str
    metric: str
    latency: int
    rank: int
    samples: int


def corner_of(row: Row) -> Corner:
    chart = text(row["chart"]), row["sample"]
    numbers = (int(row[name]) for name in ("latency_ns", "rank", "samples"))
    return Corner(trial_of(row), chart, text(row["curve"]), row["metric"], *numbers)


def draw_panel(
    axes: Axes, curves: dict[int, list[Corner]], metric: str, sample: str
) -> None:
    drawn: list[int] = []
    for index, curve in curves.items():
        # Clock error can put a latency at or below zero, where a log axis has no place.
        corners = [each for each in curve if each.metric == metric and each.latency > 0]
        if not corners:
            continue
        longest = [each.latency for each in corners]
        shares = [each.rank / each.samples for each in corners]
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
    most = max(curve[0].samples for curve in curves.values())
    axes.set_ylim(min(0.07, 0.6 / most), 1.3)
    axes.yaxis.set_major_locator(LogLocator(numticks=12))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid()


def draw(tables: Tables) -> Figure | None:
    points = Points(tables)
    # By chart, which is a row of the figure, then by the curve's label.
    rows: dict[tuple[str, str], dict[str, list[Corner]]] = defaultdict(dict)
    for corner in tables.read("tails.csv", corner_of):
        label = f"{points.label(corner.trial)} {style.brief(corner.curve)}".strip()
        rows[corner.chart].setdefault(label, []).append(corner)
    if not rows:
        return None

    # A point has the same colour in every row.
    labels = list(dict.fromkeys(label for curves in rows.values() for label in curves))
    names = list(rows)[:MOST_ROWS]
    whose = "tasks" if names[0][1] == "job" else "processes"
    title = "Latency tails" + style.some_of(len(names), len(rows), whose)
    kept = {name: list(rows[name])[: style.MOST_SERIES] for name in names}
    heights = [max(2.9, style.legend_height(kept[name])) for name in names]
    figure = style.new_figure(title, 0.3 + sum(heights), 11.5)
    grid = figure.subplots(len(names), 2, squeeze=False)
    for name, panels in zip(names, grid):
        order = labels if len(labels) <= style.MOST_SERIES else kept[name]
        curves = {order.index(label): rows[name][label] for label in kept[name]}
        chart, sample = name
        since = "release" if sample == "job" else "launch"
        for axes, metric, end in zip(
            panels, ("start_latency", "response"), ("start", "end")
        ):
            draw_panel(axes, curves, metric, sample)
            heading = f"{style.brief(chart, 28)}: {metric.replace('_', ' ')}"
            axes.set_title(style.plain(heading), loc="left")
            axes.set_xlabel(f"time from {since} to {end}")
        keys = {
            f"{order[index]} (n={curve[0].samples:,})".strip(): Line2D(
                [], [], **style.series_line(index)
            )
            for index, curve in curves.items()
        }
        style.legend(panels[1], keys, len(rows[name]) - len(curves))
    return figure
