"""A PyTorch loop with one trouble on the host. The line to blame ends in its name.

gpuwait record -- python in_torch.py TROUBLE [fixed]
"""

import gc
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable

import torch

Step = Callable[[int], object]

fixed = len(sys.argv) > 2
weights = torch.randn(2048, 2048, device="cuda", dtype=torch.bfloat16) / 45
done = threading.Event()


def layers(count: int = 8) -> torch.Tensor:
    hidden = weights
    for _ in range(count):
        hidden = hidden @ weights
    return hidden


def collector() -> Step:
    heap = [[number] for number in range(500_000)]
    if fixed:
        gc.freeze()

    def step(number: int) -> object:
        if number % 10 == 3:
            gc.collect()  # collector
        return layers(), heap

    return step


def hog() -> Step:
    def tokenize() -> None:
        while not done.is_set():
            sorted(str(number) for number in range(2000))  # hog

    if not fixed:
        threading.Thread(target=tokenize).start()
    return lambda _: layers(4)


def read() -> Step:
    feed = "import os, time\nwhile True: time.sleep(0.004); os.write(1, b'x')"
    feeder = subprocess.Popen(
        [sys.executable, "-c", feed], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )

    def step(_: int) -> object:
        if feeder.stdout and not fixed:
            os.read(feeder.stdout.fileno(), 4096)  # read
        return layers()

    return step


def nap() -> Step:
    def step(_: int) -> object:
        if not fixed:
            time.sleep(0.0003)  # nap
        return layers()

    return step


def pinning() -> Step:
    batch = torch.zeros(16 << 20, dtype=torch.uint8)
    runtime = torch.cuda.cudart()
    if fixed:
        batch = batch.pin_memory()

    def step(_: int) -> object:
        if not fixed:
            runtime.cudaHostRegister(batch.data_ptr(), batch.numel(), 0)  # pinning
        batch.to("cuda", non_blocking=True)
        layers(64)
        if not fixed:
            torch.cuda.synchronize()
            runtime.cudaHostUnregister(batch.data_ptr())  # pinning
        return batch

    return step


def dynamo() -> Step:
    @torch.compile(dynamic=False, backend="aot_eager")  # type: ignore[misc]
    def scaled(rows: torch.Tensor) -> torch.Tensor:
        return (rows * 2).relu()

    def step(number: int) -> object:
        rows = 64 if fixed else 64 + number // 12
        scaled(weights[:rows])  # dynamo
        return layers()

    return step


def triton() -> Step:
    os.environ["TRITON_CACHE_DIR"] = tempfile.mkdtemp()
    from triton_kernel import add_one

    values = torch.zeros(1024, device="cuda")

    def step(number: int) -> object:
        add_one[(1,)](values, 1000 if fixed else 1000 + number // 12)  # triton
        return layers()

    return step


def cudnn() -> Step:
    torch.backends.cudnn.benchmark = True
    convolution = torch.nn.Conv2d(64, 64, 3).cuda()
    images = torch.randn(32, 64, 80, 80, device="cuda")

    def step(number: int) -> object:
        batch = images[: 16 if fixed else 16 + number // 12]
        convolution(batch).sum().backward()  # cudnn
        return layers()

    return step


troubles = [collector, hog, read, nap, pinning, dynamo, triton, cudnn]
run_step = {each.__name__: each for each in troubles}[sys.argv[1]]()
run_step(0)
for index in range(72):
    with torch.cuda.nvtx.range("step"):
        run_step(index)
        torch.cuda.synchronize()
done.set()
