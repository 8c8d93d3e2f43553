"""Blocks by SM over time, coloured by task, with the urgent release marked."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import style
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from points import Points
from tables import Block, Op, Tables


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


def labels_of(tables: Tables, blocks: list[Block], urgent: Op | None) -> dict[int, str]:
    """By op. The one that waited is told from others of its name."""
    labels = {each.op: style.brief(tables.ops[each.op].label, 30) for each in blocks}
    if urgent and Counter(labels.values())[labels.get(urgent.id, "")] > 1:
        labels[urgent.id] = f"the {labels[urgent.id]} that waited"
    return labels


def draw_blocks(
    axes: Axes, window: style.Window, blocks: list[Block], labels: dict[int, str]
) -> dict[str, Any]:
    """Returns the legend's entries."""
    lanes = lanes_of(blocks)
    height = 1 / (max(lanes) + 1)
    bars = window.bars(((block.start, block.end) for block in blocks), parted=True)
    shapes, shades = defaultdict(list), defaultdict(list)
    placed: Counter[tuple[str, int, int]] = Counter()
    for block, lane, (x, width) in zip(blocks, lanes, bars):
        low = block.sm - 0.5 + lane * height
        right, high = x + width, low + height
        corners = (x, low), (right, low), (right, high), (x, high)
        label = labels[block.op]
        shapes[label].append(corners)
        shades[label].append(0.6 if placed[label, block.sm, lane] % 2 else 1.0)
        placed[label, block.sm, lane] += 1
    keys = {}
    most_first = sorted(shapes.items(), key=lambda each: -len(each[1]))
    for index, (label, theirs) in enumerate(most_first):
        colour = style.series_colour(index)
        flat: dict[str, Any] = {
            "linewidth": 0,
            "antialiased": False,
            "rasterized": True,
        }
        faces = [to_rgba(colour, shade) for shade in shades[label]]
        axes.add_collection(PolyCollection(theirs, facecolors=faces, **flat))
        if index < style.MOST_SERIES:
            keys[f"blocks of {label}"] = style.key(colour)
        # A few short blocks would be lost among thousands.
        if len(theirs) <= 8 and len(blocks) > 100:
            xs, ys = zip(*(corners[0] for corners in theirs))
            axes.scatter(xs, ys, c=colour, edgecolors="black", zorder=4, clip_on=False)
    return keys


def on_the_gpu(tables: Tables, blocks: list[Block]) -> list[Block]:
    """Where processes take turns, the parts of each block that lie in its own."""
    turns = defaultdict(list)
    for turn in tables.slices:
        turns[turn.trial, turn.device, turn.process].append(turn)
    parts = []
    for block in blocks:
        op = tables.ops[block.op]
        own = turns[op.trial, op.device, op.process]
        parts += [
            block._replace(start=max(block.start, t.start), end=min(block.end, t.end))
            for t in own
            if t.start < block.end and block.start < t.end
        ] or [block]
    return parts


def wanted_at(tables: Tables, op: Op) -> tuple[int, str]:
    """Its job's release if it is the job's first op, or else its launch."""
    for job in tables.jobs:
        is_its_job = op.job is not None and job.id == op.job
        if is_its_job and job.start_latency == op.start - job.release:
            return job.release, "release"
    return op.start if op.launch is None else op.launch, "launch"


def draw(tables: Tables) -> Figure | None:
    recorded = Counter(block.op for block in tables.blocks)
    if not recorded:
        return None
    highlight = tables.highlight("blocks")
    urgent = tables.ops[highlight.op] if highlight else None
    op = urgent or max(
        (tables.ops[each] for each in recorded),
        key=lambda op: (not op.trial.alone, recorded[op.id]),
    )
    name = style.brief(op.label, 30)
    if urgent:
        zero, since = wanted_at(tables, op)
        margin = (op.start - zero) * 0.8
        window = style.Window(zero - margin, op.start + margin, zero)
        title = f"{name} started {style.format_time(op.start - zero)} after its {since}"
    else:
        margin = (op.end - op.start) * 0.05
        window = style.Window(op.start - margin, op.end + margin, op.start)
        title, since = f"Blocks of {name} by SM", "start"
    gpu = op.trial.trace, op.device
    here = {o.id for o in tables.ops.values() if (o.trial.trace, o.device) == gpu}
    blocks = [b for b in tables.blocks if b.op in here and window.shows(b.start, b.end)]
    blocks = [b for b in on_the_gpu(tables, blocks) if window.shows(b.start, b.end)]
    if not blocks:
        return None

    figure = style.new_figure(title + Points(tables).at(op.trial), 4.6)
    axes = figure.subplots()
    blocks.sort(key=lambda block: block.start)
    keys = draw_blocks(axes, window, blocks, labels_of(tables, blocks, urgent))
    if urgent:
        marks = (since, 0.0, "-"), ("start", window.x(op.start), ":")
        for event, x, dashes in marks:
            keys[f"{event} of {name}"] = axes.axvline(
                x, color="black", linestyle=dashes
            )
    figure.set_figheight(max(figure.get_figheight(), style.legend_height(keys)))
    style.legend(axes, keys)
    window.apply(axes, f"its {since}")
    sms = {block.sm for block in blocks}
    axes.set(ylim=(min(sms) - 0.9, max(sms) + 0.9), ylabel="SM (number)")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    note = "Successive blocks alternate in shade. White is idle, or not recorded"
    axes.set_title(note, loc="left")
    return figure
