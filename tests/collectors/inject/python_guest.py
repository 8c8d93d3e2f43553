"""usage: python_guest.py LIBRARY CASE

A loop with one stall, on the stand-in driver. The line to blame ends in the case's name.
"""

import ctypes
import gc
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

library = ctypes.CDLL(sys.argv[1])


def cuda(steps):
    for step in steps.split():
        library.guest_step(step.encode())


def loop(stall, count=30, kernel_us=300):
    for number in range(count):
        cuda(f"push launch-us={kernel_us} sync")
        stall(number)
        cuda(f"launch-us={kernel_us} sync pop")


def collector():
    heap = [[number] for number in range(200_000)]

    def stall(number):
        if number % 10 == 5:
            gc.collect()  # collector

    loop(stall)
    return heap


def hog():
    done = threading.Event()

    def count():
        while not done.is_set():
            sum(range(20_000))  # hog

    threading.Thread(target=count).start()
    loop(lambda _: None, 10)
    done.set()


def once():
    def stall(number):
        if number == 6:
            time.sleep(0.006)  # once

    loop(stall, 10)


def short():
    loop(lambda _: time.sleep(0.0002), 300, 100)  # short


def read():
    feed = "import os, time\nwhile True: time.sleep(0.008); os.write(1, b'x')"
    with subprocess.Popen([sys.executable, "-c", feed], stdout=subprocess.PIPE) as fed:
        os.read(fed.stdout.fileno(), 1)
        loop(lambda _: os.read(fed.stdout.fileno(), 99))  # read
        fed.kill()


def größe_prüfen(_):
    total = 0

    total += sum(range(300_000))  # work
    return total


def work():
    loop(größe_prüfen, 150)  # longer than a busy machine keeps the sampler waiting


def generator():
    def batches():
        while True:
            time.sleep(0.004)  # generator
            yield

    made = batches()
    loop(lambda _: next(made))


def data_loader(seconds):
    """It has only the path and the name of PyTorch's."""
    scope = {"time": time}
    text = f"class Loader:\n def __next__(self):\n  time.sleep({seconds})"
    path = "/env/lib/python3.12/site-packages/torch/utils/data/dataloader.py"
    exec(compile(text, path, "exec"), scope)  # noqa: S102
    return scope["Loader"]()


def loader():
    batches = data_loader(0.004)
    loop(lambda _: next(batches))  # loader


def stuck_loader():
    loop(lambda _: None)
    threading.Event().wait(1.9)  # as an idle server does
    next(data_loader(600))  # stuck_loader


def late_batch():
    loop(lambda _: None)
    next(data_loader(1.5))  # late_batch
    loop(lambda _: None)


def new_epoch():
    loop(lambda _: None)
    batches = data_loader(0.02)
    for _ in range(60):
        next(batches)
        cuda("push-other launch-ms=5 sync pop")
    next(data_loader(0.4))  # new_epoch
    loop(lambda _: None)


def busy_server():
    def generate(stream):
        time.sleep(0.5 * stream)
        cuda(f"stream={10 + stream}")
        for _ in range(4):
            cuda("push " + "launch-ms=5 sync " * 200 + "pop")

    threads = [threading.Thread(target=generate, args=(each,)) for each in range(2)]
    for thread in threads:
        thread.start()
    time.sleep(2.5)
    for _ in range(20):
        cuda("push-endpoint=1 launch-endpoint=1 sync pop")
        time.sleep(0.03)
    for thread in threads:
        thread.join()


def executor():
    """Two threads hand their requests to a third, and one request has a long kernel."""
    worker = ThreadPoolExecutor(1)

    def client(slow):
        for number in range(60):
            cuda("push")
            worker.submit(
                cuda, f"launch-ms={300 if number == slow else 3} sync"
            ).result()
            cuda("pop")
            time.sleep(0.01)

    other = threading.Thread(target=client, args=(None,))
    other.start()
    client(30)
    other.join()


def event_loop():
    """Two requests are in flight at a time, and one stops their thread."""
    cuda("start=0")
    for number in range(40):
        cuda(f"start={number + 1}")
        time.sleep(0.005)
        if number == 30:
            time.sleep(0.3)  # event_loop
        cuda(f"launch=1 sync end={number}")


def core():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    busy = [sys.executable, "-c", "print(flush=True)\nwhile True: pass"]
    with subprocess.Popen(["timeout", "20", *busy], stdout=subprocess.PIPE) as one:
        one.stdout.readline()
        loop(lambda _: os.sched_yield(), 60, 10)
        one.terminate()


def healthy():
    loop(lambda _: None, 10, 20_000)


def churn():
    """Threads that come and go, forks, code that is freed, and an exit while threads run."""

    def deep(levels, seconds=0):
        if levels:
            deep(levels - 1, seconds)
        elif seconds:
            time.sleep(seconds)  # churn

    def worker():
        cuda("launch=1")
        for levels in range(300):
            deep(levels)
        # Few reads of a stack that changes so fast are whole, and at times none.
        deep(20, 0.003)

    def endless():
        cuda("launch=1")
        while True:
            eval(compile("deep(40)", "made.py", "eval"), {"deep": deep})

    for _ in range(30):
        threads = [threading.Thread(target=worker) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        if (child := os.fork()) == 0:
            os._exit(0)
        os.waitpid(child, 0)
    threading.Thread(target=endless, daemon=True).start()
    time.sleep(0.3)
    cuda("launch=1 sync flushes=2")
    os._exit(3)


def done():
    cuda("launch=2 sync")
    os._exit(0)  # as a worker of multiprocessing does


def failed():
    cuda("launch=2 sync")
    os._exit(1)


def lasting():
    """From the 20th job on, each has a second sleep, which is the shorter."""

    def stall(number):
        time.sleep(0.04)
        if number >= 20:
            time.sleep(0.025)  # lasting

    loop(stall, count=60)


def child():
    subprocess.run([sys.executable, __file__, sys.argv[1], "once"], check=True)


if sys.argv[2] != "child":
    cuda("init launch=1 sync")
    time.sleep(0.1)
globals()[sys.argv[2]]()
