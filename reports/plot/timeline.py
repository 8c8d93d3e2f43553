"""A timeline by process and stream around the worst wait, coloured by cause."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from points import Points
from tables import Op, Tables, Trial, Wait

MOST_ROWS = 16
LETTERS_ACROSS = 90  # that surely fit the width of the axes


class Band(NamedTuple):
    top: float  # from a row's centre
    height: float


WAIT_BAND = Band(-0.4, 0.34)
OP_BAND = Band(-0.02, 0.42)


class Bar(NamedTuple):
    start: int
    end: int
    band: Band
    colour: str
    label: str


def bars_of(ops: list[Op], waits: dict[int, list[Wait]]) -> list[Bar]:
    """Those of one stream, each to be drawn over those before it."""
    ran, held = [], []
    next_in_line = 0
    for op in sorted(ops, key=lambda op: op.start):
        covered = any(wait.phase == "running" for wait in waits[op.id])
        label = "" if covered else op.label
        ran.append(Bar(op.start, op.end, OP_BAND, style.RUNNING, label))
        for wait in waits[op.id]:
            # The ops of a queue wait all at once, so each is shown when it is next.
            queues = wait.cause == "stream_order"
            start = max(wait.start, next_in_line) if queues else wait.start
            band = OP_BAND if wait.phase == "running" else WAIT_BAND
            colour = style.cause_colour(wait.cause)
            held.append(Bar(start, wait.end, band, colour, wait.cause))
        next_in_line = op.start
    # Thin bars are widened, so the longest go on top.
    return ran + sorted(held, key=lambda bar: bar.end - bar.start)


def write_labels(axes: Axes, window: style.Window, row: int, bars: list[Bar]) -> None:
    """Where they fit, and no labelled bar lies over theirs."""
    done: list[Bar] = []
    for bar in reversed(bars):
        ((x, width),) = window.bars([(bar.start, bar.end)])
        room = int(LETTERS_ACROSS * width * window.size / (window.end - window.start))
        if room < min(len(bar.label) + 1, 10) or any(
            over.band == bar.band and over.start < bar.end and bar.start < over.end
            for over in done
        ):
            continue
        done.append(bar)
        centre = x + width / 2, row + bar.band.top + bar.band.height / 2
        look = {"size": 8, "ha": "center", "va": "center_baseline"}
        name = style.plain(style.brief(bar.label, min(room, 60)))
        axes.text(*centre, name, color=style.ink_on(bar.colour), **look)


def draw_row(axes: Axes, window: style.Window, row: int, bars: list[Bar]) -> set[str]:
    """Returns the causes that it drew."""
    bars = [
        bar
        for bar in bars
        if window.shows(bar.start, bar.end)
        # Widened until it could be seen, a far shorter wait would mislead.
        and (bar.colour == style.RUNNING or bar.end - bar.start > window.thinnest / 3)
    ]
    for band in WAIT_BAND, OP_BAND:
        mine = [bar for bar in bars if bar.band == band]
        axes.broken_barh(
            window.bars(((bar.start, bar.end) for bar in mine), parted=True),
            (row + band.top, band.height),
            facecolors=[bar.colour for bar in mine],
            linewidth=0,
        )
    write_labels(axes, window, row, bars)
    return {bar.label for bar in bars if bar.colour != style.RUNNING}


def mark_ops(
    axes: Axes, window: style.Window, rows: list[int], ops: list[Op]
) -> dict[str, Any]:
    """The op that waited and its blocker, if in view. Returns the legend's entries."""
    keys = {}
    look: dict[str, Any] = {"facecolor": "none", "edgecolor": "k", "linestyle": "--"}
    for op in ops:
        top = rows.index(op.stream) + OP_BAND.top
        bars = window.bars([(op.start, op.end)])
        if bars and op is ops[0]:
            place = bars[0][0], top + OP_BAND.height + 0.07
            (keys["the op that waited"],) = axes.plot(*place, "k^", clip_on=False)
        elif bars:
            axes.broken_barh(bars, (top, OP_BAND.height), **look)
            keys["its blocker"] = Patch(**look)
    return keys


class View(NamedTuple):
    title: str
    window: style.Window
    since: str
    ops: list[Op]  # the one that waited, then its blocker
    trial: Trial


def choose_view(tables: Tables) -> View:
    wait = tables.highlight("timeline")
    if wait is None:
        trial = next(iter(tables.ops.values())).trial
        ops = [op for op in tables.ops.values() if op.trial == trial]
        first, last = min(op.start for op in ops), max(op.end for op in ops)
        return View("Ops", style.Window(first, last, first), "the first op", [], trial)
    victim, length = tables.ops[wait.op], wait.length
    margin = length * 0.4
    window = style.Window(wait.start - margin, wait.start + length + margin, wait.start)
    lead = "Nothing is held up. The longest" if wait.cause == "launch" else "The worst"
    title = f"{lead} wait: {style.brief(victim.label)}"
    title += f" for {style.format_time(length)}, {wait.cause}"
    ops = [victim]
    if wait.blocker is not None and wait.blocker in tables.ops:
        ops.append(tables.ops[wait.blocker])
        title += f", behind {style.brief(ops[1].label)}"
    since = f"it began to wait, {wait.start / 1e9:.6f} s into the recording"
    return View(title, window, since, ops, victim.trial)


def row_label(tables: Tables, op: Op, several_gpus: bool) -> str:
    gpu = f", GPU {op.device}" if several_gpus else ""
    process, stream = tables.stream_labels.get(op.stream, (op.process, op.stream_name))
    lines = style.brief(process, 28) + gpu, style.brief(stream, 38)
    return "\n".join(map(style.plain, lines))


def draw(tables: Tables) -> Figure | None:
    if not tables.ops:
        return None
    title, window, since, marked, trial = choose_view(tables)
    waits = defaultdict(list)
    for wait in tables.waits:
        if window.shows(wait.start, wait.end):
            waits[wait.op].append(wait)
    streams = defaultdict(list)
    for op in tables.ops.values():
        in_view = op.id in waits or window.shows(op.start, op.end)
        if op.trial.trace == trial.trace and (in_view or op in marked):
            streams[op.stream].append(op)
    wanted = {op.stream for op in marked}
    rows = sorted(streams, key=lambda stream: stream not in wanted)[:MOST_ROWS]
    rows.sort(key=lambda stream: (streams[stream][0].process, stream))

    height = max(2.8, 1.5 + 0.55 * len(rows))
    figure = style.new_figure(title + Points(tables).at(trial), height, 11.5)
    axes = figure.subplots()
    causes: set[str] = set()
    for row, stream in enumerate(rows):
        causes |= draw_row(axes, window, row, bars_of(streams[stream], waits))
    keys = {"running": style.key(style.RUNNING)}
    keys |= {cause: style.key(style.cause_colour(cause)) for cause in sorted(causes)}
    keys |= mark_ops(axes, window, rows, marked)
    figure.set_figheight(max(height, 0.4 + style.legend_height(keys)))
    style.legend(axes, keys)
    window.apply(axes, since)
    firsts = [streams[stream][0] for stream in rows]
    several_gpus = len({op.device for op in firsts}) > 1
    labels = [row_label(tables, op, several_gpus) for op in firsts]
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(max(len(rows), 1) - 0.4, -0.5)
    axes.grid(axis="x")
    note = style.some_of(len(rows), len(streams), "streams")
    axes.set_title(f"Waits lie above their stream's ops{note}", loc="left")
    return figure
