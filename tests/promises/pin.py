"""usage: GPUWAIT_PROGRAMS=RELEASE/build/bin python3 pin.py

Writes 0.1.0/*.json from that release's program. To pin more, add a command line to
0.1.0/runs.json, or a file to 0.1.0/files.json, and run this.
"""

import json
import sys

import observe
from promises_test import RELEASE, promised, scenario_texts


def write(name, observer, subjects):
    data = {subject: observer(subject) for subject in subjects}
    (RELEASE / f"{name}.json").write_text(json.dumps(data, indent=1) + "\n")


if __name__ == "__main__":
    if observe.output_of("--version") != f"gpuwait {RELEASE.name}\n":
        sys.exit(f"{observe.PROGRAM} is not release {RELEASE.name}")
    texts = scenario_texts()
    write("options", observe.options, promised("options"))
    write("runs", observe.outcome, promised("runs"))
    write("files", observe.contents, promised("files"))
    write("plans", lambda name: observe.plan(texts[name]), texts)
