"""Blocks by SM over time, coloured by task, with the urgent release marked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import style
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from points import Points
from ranking import ranked
from tables import Block, Op, Tables


def find_urgent(tables: Tables, recorded: set[int]) -> Op | None:
    """Of the ops held by recorded blocks, the most urgent one that waited longest."""
    held = [
        (-op.priority, op.id in recorded, wait.at_head, op.id)
        for op, wait in ranked(tables)
        if wait.blocker in recorded and wait.phase == "queued" and wait.at_head > 0
    ]
    return tables.ops[max(held)[-1]] if held else None


def lanes_of(blocks: Sequence[Block]) -> list[int]:
    """Blocks that share an SM each get a part of its row. They come by their start."""
    ends: dict[int, list[int]] = defaultdict(list)
    lanes = []
    for block in blocks:
        taken = ends[block.sm]
        lane = next(
            (at for at, end in enumerate(taken) if end <= block.start), len(taken)
        )
        taken[lane : lane + 1] = [block.end]
        lanes.append(lane)
    return lanes


def draw_blocks(
    axes: Axes, window: style.Window, blocks: list[Block], ops: dict[int, Op]
) -> dict[str, Any]:
    """Returns the legend's entries."""
    lanes = lanes_of(blocks)
    height = 1 / (max(lanes) + 1)
    gap = (window.end - window.start) / window.size / 700
    shapes = defaultdict(list)
    for block, lane in zip(blocks, lanes):
        for x, width in window.bars([(block.start, block.end)]):
            left, right = x, x + (width - gap if width > 4 * gap else width)
            low = block.sm - 0.5 + lane * height
            corners = [
                (left, low),
                (right, low),
                (right, low + height),
                (left, low + height),
            ]
            shapes[ops[block.op].label].append(corners)
    keys = {}
    for index, label in enumerate(
        sorted(shapes, key=lambda label: -len(shapes[label]))
    ):
        colour = style.series_colour(index)
        look: dict[str, Any] = {
            "facecolor": colour,
            "linewidth": 0,
            "antialiased": False,
        }
        axes.add_collection(PolyCollection(shapes[label], rasterized=True, **look))
        if index < style.MOST_SERIES:
            keys[f"blocks of {style.brief(label, 30)}"] = style.key(colour)
        # A few short blocks would be lost among thousands.
        if len(shapes[label]) <= 8 and len(blocks) > 100:
            xs, ys = zip(*(corners[0] for corners in shapes[label]))
            axes.plot(
                xs,
                ys,
                "o",
                color=colour,
                markeredgecolor="black",
                zorder=4,
                clip_on=False,
            )
    return keys


def draw(tables: Tables) -> Figure | None:
    by_op = defaultdict(list)
    for block in tables.blocks:
        by_op[block.op].append(block)
    if not by_op:
        return None
    urgent = find_urgent(tables, set(by_op))
    if urgent is None:
        op = max(
            (tables.ops[each] for each in by_op),
            key=lambda op: (not op.scene.alone, len(by_op[op.id])),
        )
        margin = (op.end - op.start) * 0.05
        window = style.Window(op.start - margin, op.end + margin, op.start)
        title, since = f"Blocks of {style.brief(op.label)} by SM", "its start"
    else:
        op = urgent
        releases = (
            job.release
            for job in tables.jobs
            if job.id == op.job and job.id is not None
        )
        release = next(releases, op.start if op.launch is None else op.launch)
        margin = (op.start - release) * 0.8
        window = style.Window(release - margin, op.start + margin, release)
        waited = style.format_time(op.start - release)
        title, since = (
            f"{style.brief(op.label)} started {waited} after its release",
            "its release",
        )
    blocks = [
        block
        for other, theirs in by_op.items()
        if (tables.ops[other].scene.trace, tables.ops[other].device)
        == (op.scene.trace, op.device)
        for block in theirs
        if window.shows(block.start, block.end)
    ]
    if not blocks:
        return None

    figure = style.new_figure(title + Points(tables).at(op.scene), 4.6)
    axes = figure.subplots()
    blocks.sort(key=lambda block: block.start)
    keys = draw_blocks(axes, window, blocks, tables.ops)
    if urgent is not None:
        name = style.brief(op.label, 30)
        keys[f"{name} is released"] = axes.axvline(0, color="black")
        keys[f"{name} starts"] = axes.axvline(
            window.x(op.start), color="black", linestyle=":"
        )
    figure.set_figheight(max(figure.get_figheight(), style.legend_height(keys)))
    style.legend(axes, keys)
    window.apply(axes, since)
    axes.set(ylim=(-0.5, max(block.sm for block in blocks) + 0.5), ylabel="SM (number)")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_title(
        "Only some ops have their blocks recorded, so white need not be idle",
        loc="left",
    )
    return figure
