"""Runs small PyTorch ops back to back, and prints what one took as JSON."""

import argparse
import contextlib
import json
import os
import time

import torch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--profile", action="store_true", help="under torch.profiler")
    parser.add_argument("--export", help="where its trace goes")
    options = parser.parse_args()

    values = torch.ones(1024, device="cuda")

    def run(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            torch.relu(values)
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    run(2000)
    with contextlib.ExitStack() as stack:
        if options.profile:
            profiler = stack.enter_context(torch.profiler.profile())
        run(2000)
        print(json.dumps({"each_us": run(options.count) * 1e6}), flush=True)
        if options.profile and not options.export:
            os._exit(0)  # the profiler is slow to sort records that nobody will read
    if options.export:
        profiler.export_chrome_trace(options.export)


if __name__ == "__main__":
    main()
