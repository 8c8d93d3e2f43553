"""Rank by step: who came late, and who waited for that."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import style
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from tables import Row, Tables, text


class RankStep(NamedTuple):
    rank: int
    step: int
    late: int
    waited: int


def step_of(row: Row) -> tuple[tuple[str, str], bool, RankStep]:
    numbers = (int(row[name]) for name in ("rank", "step", "late_ns", "straggler_ns"))
    return (
        (row["trace"], text(row["range"])),
        row["start_up"] == "1",
        RankStep(*numbers),
    )


def draw(tables: Tables) -> Figure | None:
    by_range = defaultdict(list)
    for key, is_start_up, step in tables.read("ranks.csv", step_of):
        if not is_start_up:
            by_range[key].append(step)
    if not by_range:
        return None
    trace, name = max(by_range, key=lambda key: len(by_range[key]))
    steps = by_range[trace, name]
    ranks = sorted({each.rank for each in steps})
    numbers = sorted({each.step for each in steps})
    most = max(1, *(max(each.late, each.waited) for each in steps))
    size, unit = style.time_unit(most)

    height = 2.2 + 2 * min(0.3 * len(ranks), 4)
    figure = style.new_figure(f"Ranks in each {style.brief(name)}", height)
    above, below = figure.subplots(2, sharex=True)
    late = {(each.rank, each.step): each.late for each in steps}
    waited = {(each.rank, each.step): each.waited for each in steps}
    for axes, times, colours, heading in (
        (above, late, "Oranges", "How late it came, by its own doing"),
        (below, waited, "Blues", "How long it waited for other ranks"),
    ):
        cells = [
            [times.get((rank, number), float("nan")) / size for number in numbers]
            for rank in ranks
        ]
        image = axes.imshow(
            cells,
            cmap=colours,
            vmin=0,
            vmax=most / size,
            aspect="auto",
            interpolation="nearest",
            extent=(numbers[0] - 0.5, numbers[-1] + 0.5, len(ranks) - 0.5, -0.5),
        )
        figure.colorbar(image, ax=axes, label=unit)
        rows = range(0, len(ranks), 1 + len(ranks) // 17)
        axes.set_yticks(rows, [str(ranks[row]) for row in rows])
        axes.set_ylabel("rank")
        axes.set_title(heading, loc="left")
    below.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    below.set_xlabel("step")
    return figure
