"""PyTorch programs with one rare trouble each. The line to blame ends in its name.

gpuwait watch --over 300ms --hang 2s -- python for_watch.py TROUBLE
"""

import asyncio
import os
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from torch.cuda import nvtx
from torch.utils.data import DataLoader, IterableDataset


def infer(rows: torch.Tensor | None = None) -> float:
    hidden = (torch.ones(64, 64) if rows is None else rows).cuda()
    for _ in range(8):
        hidden = (hidden * 0.5).relu()
    return float(hidden.sum())


def serve(requests: int) -> None:
    for _ in range(requests):
        with nvtx.range("request"):
            infer()
        time.sleep(0.01)


class Shards(IterableDataset):  # type: ignore[misc]
    def __iter__(self) -> Iterator[torch.Tensor]:
        for number in range(200):
            time.sleep(5 if number == 150 else 0.005)
            yield torch.ones(64, 64)


def loader() -> None:
    """A batch comes five seconds late, between two ranges."""
    infer()
    for rows in DataLoader(Shards()):  # loader
        with nvtx.range("step"):
            infer(rows)


def epochs() -> None:
    """One step of a late epoch is slow."""
    infer()
    for epoch in range(6):
        with nvtx.range("epoch"):
            for number in range(150 if epoch == 0 else 50):
                with nvtx.range("step"):
                    infer()
                    is_slow = (epoch, number) == (4, 25)
                    time.sleep(0.5 if is_slow else 0.01)  # epochs


def unmarked() -> None:
    """Training and evaluation take turns, with no ranges. One step of the last epoch is slow."""
    layers = [(torch.nn.Linear(512, 512), torch.nn.ReLU()) for _ in range(4)]
    model = torch.nn.Sequential(*sum(layers, ())).cuda()
    optimizer = torch.optim.SGD(model.parameters(), 1e-3)
    for epoch in range(3):
        for number in range(200):
            optimizer.zero_grad()
            model(torch.ones(64, 512).cuda()).square().mean().backward()
            optimizer.step()
            time.sleep(0.5 if (epoch, number) == (2, 100) else 0.005)  # unmarked
        for _ in range(100):
            infer()
            time.sleep(0.005)


def event_loop() -> None:
    """Requests overlap on one thread, and one of them stops it."""

    async def handle(number: int) -> None:
        await asyncio.sleep(0.015 * number)
        request = nvtx.range_start("request")
        await asyncio.sleep(0.03)
        if number == 100:
            time.sleep(0.5)  # noqa: ASYNC251  # event_loop
        infer()
        nvtx.range_end(request)

    async def handle_all() -> None:
        await asyncio.gather(*map(handle, range(150)))

    infer()
    asyncio.run(handle_all())


def executor() -> None:
    """Three threads hand their requests to a fourth, and one request has a kernel of half a second."""
    worker = ThreadPoolExecutor(1)

    def answer(cycles: int) -> float:
        torch.cuda._sleep(cycles)
        return infer()

    def client(slow: int) -> None:
        for number in range(150):
            with nvtx.range("request"):
                worker.submit(answer, 10**9 if number == slow else 10**6).result()
            time.sleep(0.01)

    worker.submit(answer, 1).result()
    with ThreadPoolExecutor(3) as clients:
        list(clients.map(client, [100, -1, -1]))


def workers() -> None:
    """Of two forked workers, one fails, and one is killed while it is stuck in a request."""
    for is_stuck in False, True:
        if os.fork() > 0:
            continue
        infer()
        serve(100)
        if not is_stuck:
            sys.exit(3)
        with nvtx.range("request"):
            signal.setitimer(signal.ITIMER_REAL, 1.7)
            time.sleep(60)  # workers
    os.wait()
    os.wait()
    time.sleep(2)


troubles = [loader, epochs, unmarked, event_loop, executor, workers]
{each.__name__: each for each in troubles}[sys.argv[1]]()
