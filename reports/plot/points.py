"""Names the points of a sweep by the parameters that tell them apart."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from tables import Tables, Trial


class Points:
    def __init__(self, tables: Tables) -> None:
        self.values = {
            reading.trial: dict(reading.parameters)
            for reading in tables.readings
            if not reading.trial.alone
        }
        traces = {trial.trace for trial in self.values}
        names_differ = len({PurePath(trace).name for trace in traces}) == len(traces)
        for trial, values in self.values.items():
            values["trace"] = (
                PurePath(trial.trace).name if names_differ else trial.trace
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
        return len({self.label(trial, names) for trial in self.values})

    def label(self, trial: Trial, names: Sequence[str] | None = None) -> str:
        values = self.values.get(trial, {})
        return " ".join(
            values[name] if name in ("case", "trace") else f"{name}={values[name]}"
            for name in (self.names if names is None else names)
            if name in values
        )

    def at(self, trial: Trial) -> str:
        """For the end of a title."""
        label = "on its own" if trial.alone else self.label(trial)
        return f" ({label})" if label else ""
