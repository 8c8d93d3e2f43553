"""Names the points of a sweep by the parameters that tell them apart."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from tables import Scene, Tables


class Points:
    def __init__(self, tables: Tables) -> None:
        self.values = {
            reading.scene: dict(reading.parameters)
            for reading in tables.readings
            if not reading.scene.alone
        }
        traces = {scene.trace for scene in self.values}
        names_differ = len({PurePath(trace).name for trace in traces}) == len(traces)
        for scene, values in self.values.items():
            values["trace"] = (
                PurePath(scene.trace).name if names_differ else scene.trace
            )
        self.names = self.telling_apart([])

    def telling_apart(self, given: Sequence[str]) -> list[str]:
        """The further parameters that it takes. A case's name stands for its values."""
        every = dict.fromkeys(name for each in self.values.values() for name in each)
        kept = list(given)
        for name in sorted(every, key=lambda name: (name != "trace", name != "case")):
            if self.combinations([*kept, name]) > self.combinations(kept):
                kept.append(name)
        return kept[len(given) :]

    def combinations(self, names: Sequence[str]) -> int:
        return len({self.label(scene, names) for scene in self.values})

    def label(self, scene: Scene, names: Sequence[str] | None = None) -> str:
        values = self.values.get(scene, {})
        return " ".join(
            values[name] if name in ("case", "trace") else f"{name}={values[name]}"
            for name in (self.names if names is None else names)
            if name in values
        )

    def at(self, scene: Scene) -> str:
        """For the end of a title."""
        label = "on its own" if scene.alone else self.label(scene)
        return f" ({label})" if label else ""
