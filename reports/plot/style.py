"""What the figures share: the palette, safe labels, and axes in readable units."""

from __future__ import annotations

import json
import math
import re
import textwrap
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, FixedLocator, FuncFormatter, NullFormatter

# The web page is built with the same file.
PALETTE = json.loads(Path(__file__).with_name("palette.json").read_text())
RUNNING: str = PALETTE["running"]
MOST_SERIES = 18  # that colours and dashes can tell apart
LEGEND_WIDTH = 50  # letters
MARKERS = "osD^vPX"

matplotlib.rcParams.update(
    {
        "axes.axisbelow": True,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "figure.titlesize": 12,
        "font.size": 9,
        "grid.color": "#e4e7eb",
        "legend.frameon": False,
        "savefig.dpi": 130,
        "svg.fonttype": "none",
        "svg.hashsalt": "gpuwait",
        "text.usetex": False,
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from")


def cause_colour(cause: str) -> str:
    return str(PALETTE["causes"].get(cause, PALETTE["causes"]["unknown"]))


def reason_colour(reason: str) -> str:
    return str(PALETTE["reasons"].get(reason, PALETTE["reasons"]["unknown"]))


def ink_on(colour: str) -> str:
    red, green, blue = to_rgb(colour)
    return "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.49 else "white"


def series_colour(index: int) -> str:
    return str(PALETTE["series"][index % len(PALETTE["series"])])


def series_marker(index: int) -> dict[str, Any]:
    return {"color": series_colour(index), "marker": MARKERS[index % len(MARKERS)]}


def series_line(index: int) -> dict[str, Any]:
    dashes = ("-", "--", ":")[index // len(PALETTE["series"]) % 3]
    return series_marker(index) | {"linestyle": dashes, "fillstyle": "none"}


def brief(name: str, longest: int = 40) -> str:
    """A long C++ name loses its return type and namespaces before its end is cut."""
    if len(name) > longest:
        scopes = r"^void |\(anonymous namespace\)::|\b\w+::"
        name = re.sub(scopes, "", name[:1000])
    return name if len(name) <= longest else name[: longest - 1] + "…"


def plain(text: str, width: int = 100) -> str:
    """Wrapped, and drawn as it is written: matplotlib takes $...$ for mathematics."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    return textwrap.fill(shown, width, max_lines=4, placeholder="…").replace("$", r"\$")


def some_of(shown: int, total: int, things: str) -> str:
    """For the end of a title."""
    return f"; {shown} of {total:,} {things} are shown" if shown < total else ""


def format_time(nanoseconds: float) -> str:
    return str(EngFormatter("s")(float(f"{nanoseconds / 1e9:.3g}")))


def time_unit(nanoseconds: float) -> tuple[float, str]:
    """For an axis that reaches so far: its unit's size and name."""
    power = 3 * min(int(math.log10(max(nanoseconds, 1))) // 3, 3)
    return 10**power, EngFormatter.ENG_PREFIXES[power - 9] + "s"


def new_figure(title: str, height: float, width: float = 10) -> Figure:
    figure = Figure(figsize=(width, height), constrained_layout=True)
    figure.suptitle(plain(title, int(width * 9)), x=0.01, ha="left")
    return figure


def round_ticks(low: float, high: float) -> list[float]:
    """For a log axis: as many as have room for their labels."""
    decades = math.log10(high / low)
    choices = (0.6, (1, 1.5, 2, 3, 4, 5, 7)), (1.9, (1, 2, 5)), (2.6, (1, 3))
    steps = next((steps for most, steps in choices if decades < most), (1,))
    stride = 1 + int(decades / 6)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)), stride)
    ticks = (step * 10.0**power for power in powers for step in steps)
    return [tick for tick in ticks if low <= tick <= high]


def log_time_axis(axis: Axis, values: Sequence[float]) -> None:
    """For an axis that is already on a log scale."""
    low, high = min(values) / 1.6, max(values) * 1.6
    getattr(axis.axes, f"set_{axis.axis_name}lim")(low, high)
    axis.set_major_locator(FixedLocator(round_ticks(low, high)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: format_time(value)))
    axis.set_minor_formatter(NullFormatter())


class Window:
    """A stretch of the trace's clock, as an x axis in the unit that suits it."""

    def __init__(self, start: float, end: float, zero: float) -> None:
        self.start, self.end, self.zero = start, max(end, start + 1), zero
        self.size, self.unit = time_unit((self.end - start) / 2)

    def x(self, time: float) -> float:
        return (time - self.zero) / self.size

    @property
    def thinnest(self) -> float:
        """About two pixels, in nanoseconds."""
        return (self.end - self.start) / 700

    def shows(self, start: int, end: int) -> bool:
        return start < self.end and end > self.start

    def bars(
        self, spans: Iterable[tuple[int, int]], parted: bool = False
    ) -> list[tuple[float, float]]:
        """Each as (x, width), cut to the window and never too thin to see.

        Parted bars end a little early, so that two that touch can be told apart.
        """
        thinnest = self.thinnest
        bars = []
        for start, end in spans:
            left, right = max(start, self.start), min(end, self.end)
            if parted and end < self.end and right - left > 4 * thinnest:
                right -= thinnest
            if left <= right:
                bars.append((self.x(left), max(right - left, thinnest) / self.size))
        return bars

    def apply(self, axes: Axes, since: str) -> None:
        axes.set_xlim(self.x(self.start), self.x(self.end))
        axes.set_xlabel(plain(f"time since {since} ({self.unit})"))


def key(colour: str) -> Patch:
    return Patch(facecolor=colour, edgecolor="#00000040", linewidth=0.5)


def legend(axes: Axes, entries: Mapping[str, Any], left_out: int = 0) -> None:
    """Beside the axes, where it covers nothing."""
    # matplotlib drops a label that starts with an underscore, as mangled names do.
    labels = [re.sub("^_", " _", plain(label, LEGEND_WIDTH)) for label in entries]
    axes.legend(
        list(entries.values()),
        labels,
        title=f"{left_out} more left out" if left_out > 0 else None,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
    )


def legend_height(labels: Iterable[str]) -> float:
    """In inches, with room for the titles of the axes beside it."""
    return 1.1 + sum(
        0.06 + 0.15 * (plain(each, LEGEND_WIDTH).count("\n") + 1) for each in labels
    )
