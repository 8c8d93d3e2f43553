"""A sweep: latency against the parameter, and latency against throughput."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from points import Points
from tables import Reading, Tables, Trial

MOST_TASKS = 4
SIZES = {"": 1, "ns": 1, "us": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9}
SIZES |= {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "waves": 1, "wave": 1}
INTERVALS = "bars are 95% intervals, dotted where a bound needs more samples"


def readings_of(
    tables: Tables, metric: str, stat: str
) -> dict[str, dict[Trial, Reading]]:
    """By task, then by point."""
    found: dict[str, dict[Trial, Reading]] = defaultdict(dict)
    for each in tables.readings:
        wanted = each.task and (each.metric, each.stat) == (metric, stat)
        if wanted and not each.trial.alone and each.value > 0:
            found[each.task].setdefault(each.trial, each)
    return found


def most_urgent_first(tables: Tables) -> list[str]:
    """By priority, then the one with the shortest jobs."""
    responses = readings_of(tables, "response", "p50")
    priority: dict[str, int] = {}
    for op in tables.ops.values():
        priority[op.task] = min(op.priority, priority.get(op.task, op.priority))
    return sorted(
        responses,
        key=lambda task: (
            priority.get(task, 0),
            median(each.value for each in responses[task].values()),
        ),
    )


def quantity(value: str) -> float | None:
    match = re.fullmatch(r"(-?\d+(?:\.\d+)?) ?(\w*)", value)
    return float(match[1]) * SIZES[match[2]] if match and match[2] in SIZES else None


def draw_reading(axes: Axes, x: float, reading: Reading, index: int) -> list[float]:
    """Returns the heights that it reached. An overloaded task's marker is hollow."""
    look = style.series_marker(index)
    heights = [reading.value]
    for bound, stand_in in (reading.low, 1 / 1.4), (reading.high, 1.4):
        known = bound is not None and bound > 0
        heights.append(bound if bound and known else reading.value * stand_in)
        line = {"color": look["color"], "linestyle": "-" if known else ":"}
        axes.plot([x, x], [reading.value, heights[-1]], **line)
    fill = "white" if reading.overloaded else look["color"]
    axes.plot([x], [reading.value], markerfacecolor=fill, markersize=5, **look)
    return heights


def finish_panel(axes: Axes, heights: Sequence[float], label: str) -> None:
    if heights:
        axes.set_yscale("log")
        style.log_time_axis(axes.yaxis, heights)
    axes.set_ylabel(style.plain(label, 32))
    axes.grid()


def keys_of(tables: Tables, labels: Sequence[str]) -> dict[str, Line2D]:
    keys = {
        label: Line2D([], [], linestyle="", **style.series_marker(index))
        for index, label in enumerate(labels[: style.MOST_SERIES])
        if label
    }
    if any(reading.overloaded for reading in tables.readings):
        hollow = Line2D(
            [], [], linestyle="", marker="o", color="black", fillstyle="none"
        )
        keys["overloaded: a lower bound"] = hollow
    return keys


def draw_sweep(tables: Tables) -> Figure | None:
    points = Points(tables)
    every_task = most_urgent_first(tables)
    tasks = every_task[:MOST_TASKS]
    if not points.names or not tasks:
        return None
    # The parameter with the most values goes along the axis, and the others get a line each.
    swept = max(points.names, key=lambda name: points.combinations([name]))
    others = points.telling_apart([swept])
    value_of = {
        trial: values.get(swept, "-") for trial, values in points.values.items()
    }
    values = list(dict.fromkeys(value_of.values()))
    ordered = all(quantity(value) is not None for value in values)
    if ordered:
        values.sort(key=lambda value: quantity(value) or 0)
    lines = list(dict.fromkeys(points.label(trial, others) for trial in points.values))
    shown = lines[: style.MOST_SERIES]
    keys = keys_of(tables, lines)

    panels = [
        ("start_latency", "p50"),
        ("start_latency", "p99"),
        ("response", "p50"),
        ("response", "p99"),
    ]
    ticks = [style.brief(value, 22) for value in values]
    slanted = max(map(len, ticks)) * len(ticks) > 26
    height = max(3.3 if slanted else 2.7, style.legend_height(keys))
    title = f"Latency against {style.brief(swept)}; {INTERVALS}"
    title += style.some_of(len(tasks), len(every_task), "tasks")
    figure = style.new_figure(title, 0.3 + height * len(tasks), 13)
    grid = figure.subplots(len(tasks), len(panels), squeeze=False)
    for column, (metric, stat) in enumerate(panels):
        readings = readings_of(tables, metric, stat)
        for task, axes in zip(tasks, grid[:, column]):
            heights = []
            for index, line in enumerate(shown):
                shift = (index - (len(shown) - 1) / 2) * min(0.07, 0.5 / len(shown))
                path = {
                    values.index(value_of[trial]) + shift: reading
                    for trial, reading in readings[task].items()
                    if points.label(trial, others) == line
                }
                if ordered:
                    xs, colour = sorted(path), style.series_colour(index)
                    axes.plot(
                        xs, [path[x].value for x in xs], color=colour, linewidth=1
                    )
                for x, reading in path.items():
                    heights += draw_reading(axes, x, reading, index)
            finish_panel(axes, heights, f"{metric.replace('_', ' ')}, {stat}")
            every = 1 + len(ticks) // 13
            axes.set_xticks(range(0, len(ticks), every))
            axes.set_xticklabels(
                [style.plain(tick) for tick in ticks[::every]],
                **(
                    {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
                    if slanted
                    else {}
                ),
            )
            axes.set(
                xlim=(-0.5, len(ticks) - 0.5),
                xlabel=style.plain(style.brief(swept, 28)),
            )
            axes.set_title(style.plain(style.brief(task, 24)), loc="left")
    if keys:
        style.legend(grid[0, -1], keys, len(lines) - len(shown))
    return figure


def draw_throughput(tables: Tables) -> Figure | None:
    """What the most urgent task's latency costs each task in throughput."""
    points = Points(tables)
    throughputs = readings_of(tables, "throughput", "value")
    tasks = [task for task in most_urgent_first(tables) if task in throughputs]
    if not points.names or not tasks:
        return None
    urgent, beside = tasks[0], tasks[1:MOST_TASKS] or tasks
    trials = list(points.values)
    keys = keys_of(tables, [points.label(trial) for trial in trials])
    height = max(3.6, style.legend_height(keys))
    title = f"Latency against throughput; {INTERVALS}"
    title += style.some_of(min(len(tasks), MOST_TASKS), len(tasks), "tasks")
    figure = style.new_figure(title, 0.3 + height * len(beside), 11.5)
    grid = figure.subplots(len(beside), 2, squeeze=False)
    for column, metric in enumerate(("start_latency", "response")):
        latencies = readings_of(tables, metric, "p99")[urgent]
        for task, axes in zip(beside, grid[:, column]):
            rates, heights = throughputs[task], []
            for index, trial in enumerate(trials[: style.MOST_SERIES]):
                if trial in latencies and trial in rates:
                    heights += draw_reading(
                        axes, rates[trial].value, latencies[trial], index
                    )
            name = f"{metric.replace('_', ' ')} of {style.brief(urgent, 24)}, p99"
            finish_panel(axes, heights, name)
            axes.set_xlabel(
                style.plain(f"throughput of {style.brief(task, 24)} (jobs/s)")
            )
            axes.set_xlim(0, 1.08 * max(each.value for each in rates.values()))
            axes.locator_params(axis="x", nbins=5)
            axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    style.legend(grid[0, -1], keys, len(trials) - style.MOST_SERIES)
    return figure
