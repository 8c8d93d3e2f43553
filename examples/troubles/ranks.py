"""Training on four ranks, each case with one known straggler.

usage: torchrun --nproc-per-node 4 ranks.py CASE [FOLDER]

With FOLDER, torch.profiler writes each rank's trace there. With fewer GPUs than ranks they share
one, which needs MPS to be of any use.
"""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator

import torch
import torch.distributed as dist

RANK = int(os.environ.get("RANK") or os.environ["OMPI_COMM_WORLD_RANK"])
Step = Callable[[int], None]


@contextlib.contextmanager
def named(name: str) -> Iterator[None]:
    with torch.cuda.nvtx.range(name), torch.profiler.record_function(name):
        yield


def compute(cycles: int = 2_000_000) -> None:
    """A kernel of one block, so that ranks on one GPU do not slow each other."""
    torch.cuda._sleep(cycles)


def read_shard(is_slow: bool) -> None:
    with named("read_shard"):
        if is_slow:
            time.sleep(0.008)  # stall


def data_parallel(before: Step) -> Step:
    gradients = torch.zeros(1 << 16, device="cuda")

    def step(number: int) -> None:
        before(number)
        compute()
        dist.all_reduce(gradients)

    return step


def healthy() -> Step:
    return data_parallel(lambda _: read_shard(False))


def kernels() -> Step:
    """Rank 1's kernels are slower."""
    return data_parallel(lambda _: compute(12_000_000 if RANK == 1 else 2_000_000))


def moving() -> Step:
    """Another rank stalls in each step."""
    return data_parallel(lambda number: read_shard(number % 4 == RANK))


def groups() -> Step:
    """Rank 3 holds up rank 2 in their group, and rank 2 then holds up rank 0 in theirs."""
    tensor = [dist.new_group(ranks) for ranks in ([0, 1], [2, 3])][RANK // 2]
    data = [dist.new_group(ranks) for ranks in ([0, 2], [1, 3])][RANK % 2]
    values = torch.zeros(1 << 16, device="cuda")

    def step(_: int) -> None:
        read_shard(RANK == 3)
        for group in tensor, data:
            compute()
            dist.all_reduce(values, group=group)

    return step


def pipeline() -> Step:
    """Each rank hands on to the next, and back. Rank 2 stalls with the data in its hands."""
    values = torch.zeros(1 << 16, device="cuda")

    def step(_: int) -> None:
        for way in 1, -1:
            if 0 <= RANK - way < 4:
                dist.recv(values, RANK - way)
                torch.cuda.synchronize()
            read_shard(RANK == 2 and way == 1)
            compute(500_000)
            if 0 <= RANK + way < 4:
                dist.send(values, RANK + way)

    return step


def main() -> None:
    if torch.cuda.device_count() < 4:
        # NCCL refuses two ranks of one host on one GPU.
        os.environ.update(NCCL_HOSTID=f"host{RANK}", NCCL_SOCKET_IFNAME="lo")
        os.environ.update(NCCL_IB_DISABLE="1", NCCL_MAX_NCHANNELS="2")
    torch.cuda.set_device(RANK % torch.cuda.device_count())
    dist.init_process_group("nccl", rank=RANK, world_size=4)
    cases = {
        each.__name__: each for each in (healthy, kernels, moving, groups, pipeline)
    }
    step = cases[sys.argv[1]]()

    def run(count: int, name: str) -> None:
        for number in range(count):
            with named(name):
                step(number)
                torch.cuda.synchronize()

    run(4, "warm-up")
    if len(sys.argv) > 2:
        with torch.profiler.profile() as profile:
            dist.barrier()
            run(24, "step")
        profile.export_chrome_trace(f"{sys.argv[2]}/rank{RANK}.json.gz")
    else:
        run(24, "step")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
