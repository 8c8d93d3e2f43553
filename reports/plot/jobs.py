"""Where the mean job's time goes, and each job as a point over time."""

from __future__ import annotations

from collections import defaultdict

import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from tables import Share, Tables

MOST_CHARTS = 12


def draw_means(axes: Axes, charts: list[list[Share]], labels: list[str]) -> None:
    means = [[row for row in rows if row.job is None] for rows in charts]
    size, unit = style.time_unit(max(rows[0].job_time for rows in charts))
    keys = {}
    for line, rows in enumerate(means):
        left = 0.0
        for row in rows:
            colour = style.reason_colour(row.reason)
            axes.barh(line, row.time / size, 0.7, left, color=colour)
            left += row.time / size
            if row.time >= row.job_time / 200:
                keys[row.reason] = style.key(colour)
        if rows:
            total = f" {style.format_time(rows[0].job_time)}"
            axes.text(left, line, total, va="center")
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_xlim(0, 1.15 * axes.get_xlim()[1])
    axes.set_xlabel(f"time on the critical path of the mean job ({unit})")
    style.legend(axes, keys)


def draw_points(axes: Axes, rows: list[Share]) -> None:
    jobs = {row.job: row for row in rows if row.job is not None and not row.start_up}
    size, unit = style.time_unit(
        max((job.job_time for job in jobs.values()), default=1)
    )
    by_reason = defaultdict(list)
    for job in jobs.values():
        by_reason[job.main_reason].append(job)
    keys = {}
    for reason, own in by_reason.items():
        label = (
            "no wait takes a tenth"
            if reason == "compute"
            else f"loses most to {reason}"
        )
        keys[label] = axes.scatter(
            [job.start / 1e9 for job in own],
            [job.job_time / size for job in own],
            s=14 if len(jobs) < 500 else 4,
            color=style.reason_colour(reason),
            rasterized=len(own) > 5000,
        )
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.ticklabel_format(useOffset=False)
    axes.locator_params(axis="x", nbins=6)
    axes.set_xlabel("when it began (s)")
    axes.set_ylabel(f"job_time ({unit})")
    axes.grid(axis="y")
    style.legend(axes, keys)


def draw(tables: Tables) -> Figure | None:
    by_chart = defaultdict(list)
    for row in tables.shares:
        by_chart[row.trace, row.chart].append(row)
    if not by_chart:
        return None
    shown = list(by_chart)[:MOST_CHARTS]
    has_traces = len({trace for trace, _ in shown}) > 1
    labels = [
        style.plain(f"{chart} ({trace.split('/')[-1]})" if has_traces else chart, 36)
        for trace, chart in shown
    ]
    reasons = {row.reason for key in shown for row in by_chart[key] if row.job is None}
    lines = max(label.count("\n") + 1 for label in labels)
    above = max(0.8 + len(shown) * (0.12 + 0.16 * lines), style.legend_height(reasons))
    title = "Jobs" + style.some_of(len(shown), len(by_chart), "tasks and ranges")
    figure = style.new_figure(title, above + 3.2)
    top, bottom = figure.subplots(2, gridspec_kw={"height_ratios": [above - 0.6, 2.4]})
    draw_means(top, [by_chart[key] for key in shown], labels)
    draw_points(bottom, by_chart[shown[0]])
    bottom.set_title(style.plain(f"Each {shown[0][1]}, after start-up", 70), loc="left")
    return figure
