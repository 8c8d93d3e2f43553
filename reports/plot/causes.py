"""Waiting time by cause: in all, and for those who waited longest."""

from __future__ import annotations

from collections import Counter, defaultdict

import style
from matplotlib.figure import Figure
from points import Points
from tables import Row, Tables, Trial

MOST_VICTIMS = 12


def total_of(row: Row) -> tuple[int, str, int]:
    return int(row["op_id"]), row["cause"], int(row["at_head_ns"])


def draw(tables: Tables) -> Figure | None:
    totals: Counter[str] = Counter()
    victims: dict[tuple[str, Trial], Counter[str]] = defaultdict(Counter)
    for op_id, cause, time in tables.read("causes.csv", total_of):
        if op := tables.ops.get(op_id):
            totals[cause] += time
            victims[op.label, op.trial][cause] += time
    if not totals:
        return None
    causes = [cause for cause, _ in totals.most_common()]
    worst = sorted(victims, key=lambda key: -sum(victims[key].values()))[:MOST_VICTIMS]

    heights = [0.5 + 0.25 * len(causes), 0.5 + 0.33 * len(worst)]
    figure = style.new_figure("Waiting time by cause", 1.4 + sum(heights))
    above, below = figure.subplots(2, gridspec_kw={"height_ratios": heights})
    size, unit = style.time_unit(totals[causes[0]])
    bars = above.barh(
        [style.plain(cause) for cause in causes],
        [totals[cause] / size for cause in causes],
        color=[style.cause_colour(cause) for cause in causes],
    )
    whole = sum(totals.values())
    labels = [
        f"{style.format_time(totals[each])} ({totals[each] / whole:.1%})"
        for each in causes
    ]
    above.bar_label(bars, labels, padding=4)
    above.margins(x=0.25)
    above.set_title("All ops", loc="left")

    ends = [0.0] * len(worst)
    for cause in causes:
        lengths = [victims[key][cause] / size for key in worst]
        below.barh(
            range(len(worst)), lengths, left=ends, color=style.cause_colour(cause)
        )
        ends = [end + length for end, length in zip(ends, lengths)]
    points = Points(tables)
    below.set_yticks(range(len(worst)))
    below.set_yticklabels(
        [
            style.plain(style.brief(name) + style.brief(points.at(trial), 60), 56)
            for name, trial in worst
        ]
    )
    below.set_xlim(0, ends[0] * 1.03)
    some = style.some_of(len(worst), len(victims), "names")
    below.set_title(f"By who waited{some}", loc="left")
    for axes in above, below:
        axes.invert_yaxis()
        axes.set_xlabel(f"time waited at the head of a stream ({unit})")
        axes.grid(axis="x")
    return figure
