"""Time slices: what a profiler shows, above what really ran."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

import style
from matplotlib.figure import Figure
from points import Points
from tables import Slice, Tables

TURNS_SHOWN = 12


def busiest_stretch(turns: list[Slice]) -> list[Slice]:
    """The run of turns with the most changes of process, and then the least idle."""

    def worth(first: int) -> tuple[int, float]:
        run = turns[first : first + TURNS_SHOWN]
        changes = sum(a.process != b.process for a, b in pairwise(run))
        held = sum(turn.end - turn.start for turn in run)
        return changes, round(held / max(run[-1].end - run[0].start, 1), 1)

    firsts = range(max(len(turns) - TURNS_SHOWN, 0) + 1)
    first = max(firsts, key=worth)
    return turns[first : first + TURNS_SHOWN]


def draw(tables: Tables) -> Figure | None:
    by_gpu = defaultdict(list)
    for turn in tables.slices:
        by_gpu[turn.trial, turn.device].append(turn)
    if not by_gpu:
        return None
    trial, device = max(by_gpu, key=lambda key: len(by_gpu[key]))
    turns = busiest_stretch(sorted(by_gpu[trial, device], key=lambda turn: turn.start))
    window = style.Window(turns[0].start, turns[-1].end, turns[0].start)
    processes = sorted({turn.process for turn in turns})

    shown, ran = defaultdict(list), defaultdict(list)
    for op in tables.ops.values():
        if (op.trial.trace, op.device) == (trial.trace, device):
            shown[op.process].append((op.start, op.end))
    for turn in turns:
        ran[turn.process].append((turn.start, turn.end))

    title = f"Time slices on GPU {device}{Points(tables).at(trial)}"
    figure = style.new_figure(title, 1.9 + 0.7 * len(processes))
    above, below = figure.subplots(2, sharex=True)
    for axes, spans, heading in (
        (above, shown, "What a profiler shows: each op from its start to its end"),
        (below, ran, "What really ran: each process's turns on the GPU"),
    ):
        for row, process in enumerate(processes):
            bars = window.bars(spans[process], parted=axes is above)
            colour = style.series_colour(row)
            axes.broken_barh(bars, (row - 0.38, 0.76), facecolor=colour, linewidth=0)
        axes.set_yticks(range(len(processes)))
        axes.set_yticklabels([style.plain(style.brief(name, 28)) for name in processes])
        axes.set(ylim=(len(processes) - 0.5, -0.5), ylabel="process")
        axes.set_title(heading, loc="left")
        axes.grid(axis="x")
    window.apply(below, f"{window.zero / 1e9:.6f} s into the recording")
    return figure
