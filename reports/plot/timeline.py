"""A timeline by process and stream around the worst wait, coloured by cause."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from points import Points
from ranking import ranked, severity
from tables import Op, Tables, Wait

MOST_ROWS = 16
# Each as (top, height) about a row's centre.
WAIT_BAND = (-0.4, 0.34)
OP_BAND = (-0.02, 0.42)


def draw_row(
    axes: Axes,
    window: style.Window,
    row: int,
    ops: list[Op],
    waits: dict[int, list[Wait]],
) -> set[str]:
    """Returns the causes that it drew."""
    band = row + OP_BAND[0], OP_BAND[1]
    bars = window.bars((op.start, op.end) for op in ops)
    edge = 0.5 if len(bars) < 150 else 0
    axes.broken_barh(
        bars, band, facecolor=style.RUNNING, edgecolor="white", linewidth=edge
    )
    spans = defaultdict(list)
    for op in ops:
        for wait in waits[op.id]:
            spans[wait.cause, wait.phase == "running"].append((wait.start, wait.end))
        # A name is written where it fits and no wait lies over it.
        for x, width in window.bars([(op.start, op.end)]):
            room = int(80 * width * window.size / (window.end - window.start))
            if room >= 6 and all(wait.phase != "running" for wait in waits[op.id]):
                name = style.plain(style.brief(op.label, min(room, 60)))
                axes.text(
                    x + width / 2,
                    band[0] + band[1] / 2,
                    name,
                    size=8,
                    ha="center",
                    va="center",
                )
    # The ops of a queue wait all at once: what holds its head goes on top.
    for cause, running in sorted(
        spans, key=lambda each: each[0] not in ("stream_order", "launch")
    ):
        top, height = OP_BAND if running else WAIT_BAND
        bars = window.bars(spans[cause, running])
        colour = style.cause_colour(cause)
        axes.broken_barh(bars, (row + top, height), facecolor=colour, linewidth=0)
    return {cause for cause, _ in spans}


def draw(tables: Tables) -> Figure | None:
    if not tables.ops:
        return None
    worst = max(ranked(tables), key=lambda pair: severity(pair[1]), default=None)
    outlined: dict[str, Op] = {}
    if worst is None:
        scene = next(iter(tables.ops.values())).scene
        spans = [(op.start, op.end) for op in tables.ops.values() if op.scene == scene]
        first = min(start for start, _ in spans)
        window = style.Window(first, max(end for _, end in spans), first)
        title, since = "Ops", "the first op"
    else:
        victim, wait = worst
        scene, length = victim.scene, wait.end - wait.start
        window = style.Window(
            wait.start - length * 0.6, wait.end + length * 0.6, wait.start
        )
        title = f"The worst wait: {style.brief(victim.label)} for {style.format_time(length)}, {wait.cause}"
        since = f"it began to wait, {wait.start / 1e9:.6f} s into the recording"
        outlined["the op that waited"] = victim
        if wait.blocker is not None and wait.blocker in tables.ops:
            outlined["its blocker"] = tables.ops[wait.blocker]
            title += f", behind {style.brief(tables.ops[wait.blocker].label)}"

    waits = defaultdict(list)
    for each in tables.waits:
        if window.shows(each.start, each.end):
            waits[each.op].append(each)
    streams = defaultdict(list)
    for op in tables.ops.values():
        if op.scene.trace == scene.trace and (
            op.id in waits or window.shows(op.start, op.end)
        ):
            streams[op.stream].append(op)
    wanted = {op.stream for op in outlined.values()}
    rows = sorted(streams, key=lambda stream: stream not in wanted)[:MOST_ROWS]
    rows.sort(key=lambda stream: (streams[stream][0].process, stream))

    figure = style.new_figure(
        title + Points(tables).at(scene), max(3.2, 1.5 + 0.5 * len(rows)), 11.5
    )
    axes = figure.subplots()
    causes: set[str] = set()
    for row, stream in enumerate(rows):
        causes |= draw_row(axes, window, row, streams[stream], waits)
    keys = {"running": style.key(style.RUNNING)}
    keys |= {cause: style.key(style.cause_colour(cause)) for cause in sorted(causes)}
    for (label, op), dashes in zip(outlined.items(), ("-", "--")):
        look: dict[str, Any] = {
            "facecolor": "none",
            "edgecolor": "black",
            "linestyle": dashes,
        }
        if op.stream in rows and (bars := window.bars([(op.start, op.end)])):
            axes.broken_barh(
                bars, (rows.index(op.stream) + OP_BAND[0], OP_BAND[1]), **look
            )
            keys[label] = Patch(**look)
    figure.set_figheight(max(figure.get_figheight(), 0.4 + style.legend_height(keys)))
    style.legend(axes, keys)
    window.apply(axes, since)
    firsts = [streams[stream][0] for stream in rows]
    axes.set_yticks(range(len(rows)))
    axes.set_yticklabels(
        [
            f"{style.plain(style.brief(op.process, 28))}\n{style.plain(style.stream_label(op))}"
            for op in firsts
        ]
    )
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    axes.grid(axis="x")
    hidden = len(streams) - len(rows)
    note = f"; {hidden} more streams are left out" if hidden else ""
    axes.set_title(f"Waits lie above their stream's ops{note}", loc="left")
    return figure
