"""Times whole processes, in turns."""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Command = Sequence[str | Path]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Finished:
    started: float  # on CLOCK_MONOTONIC
    ended: float
    peak_bytes: int
    output: str

    @property
    def seconds(self) -> float:
        return self.ended - self.started

    @property
    def printed(self) -> dict[str, Any]:
        """The line of JSON in its output, among whatever a profiler added."""
        return dict(
            json.JSONDecoder().raw_decode(self.output, self.output.index('{"'))[0]
        )

    def figure(self, name: str) -> float:
        return float(self.printed[name])


def run(command: Command) -> Finished:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.monotonic()
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        ended = time.monotonic()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            raise SystemExit(
                f"{command} ended with {process.returncode}:\n{errors.read()}"
            )
        return Finished(started, ended, usage.ru_maxrss * 1024, output.read())


def interleaved(
    commands: Mapping[str, Command], rounds: int
) -> dict[str, list[Finished]]:
    """Each round starts with another command, so that none always follows the same one."""
    names = list(commands)
    results: dict[str, list[Finished]] = {name: [] for name in names}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            done = run(commands[name])
            results[name].append(done)
            # A benchmark that is cut short still leaves its samples.
            print(
                f"  round {number + 1}, {name}, {done.seconds:.2f} s: {done.output[:80]!r}",
                file=sys.stderr,
            )
    return results


def side_by_side(
    commands: Mapping[str, Command], turns: int, folder: Path
) -> dict[str, list[float]]:
    """Starts all at once, each with a socket as its last argument, and gives them short turns.

    A host whose speed drifts then slows all alike. Each answers a turn with a figure.
    """
    with ExitStack() as stack:
        servers = {}
        for name, command in commands.items():
            address = str(folder / f"{name}.socket")
            server = socket.create_server(address, family=socket.AF_UNIX)
            server.settimeout(120)  # for a command that fails before it connects
            stack.enter_context(
                subprocess.Popen([*command, address], stdout=subprocess.DEVNULL)
            )
            servers[name] = server
        for server in servers.values():
            stack.enter_context(server)
        lines = {}
        for name, server in servers.items():
            with server.accept()[0] as connection:
                lines[name] = stack.enter_context(connection.makefile("rw"))
        figures: dict[str, list[float]] = {name: [] for name in commands}
        for turn in range(turns):
            # Forth and back, so that none always follows the same one.
            for name, line in list(lines.items())[:: -1 if turn % 2 else 1]:
                print("go", file=line, flush=True)
                figures[name].append(float(line.readline()))
    return figures


def medians(
    title: str,
    results: Mapping[str, list[Result]],
    figure: Callable[[Result], float],
) -> dict[str, float]:
    """Prints every sample too."""
    found = {}
    for name, runs in results.items():
        samples = [figure(each) for each in runs]
        found[name] = statistics.median(samples)
        listed = " ".join(f"{sample:.5g}" for sample in samples)
        print(f"  {title}, {name}: {found[name]:.5g}  ({listed})", flush=True)
    return found


def against_goal(title: str, value: float, most: float) -> None:
    verdict = "met" if value <= most else "MISSED"
    print(f"{title}: {value:.4g}; at most {most:g}: {verdict}", flush=True)
