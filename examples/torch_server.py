"""A PyTorch model that serves requests: cuBLAS, a CUDA graph and two streams.

gpuwait record -o server.gpuwait -- python torch_server.py
gpuwait summary server.gpuwait --range request
"""

import argparse

import torch


def serve(requests: int) -> float:
    torch.manual_seed(1)
    layers = [torch.nn.Linear(2048, 2048), torch.nn.GELU(), torch.nn.Linear(2048, 2048)]
    model = torch.nn.Sequential(*layers).cuda().requires_grad_(False)
    batch = torch.randn(512, 2048).pin_memory()
    inputs = batch.cuda()
    urgent = torch.cuda.Stream(priority=-1)

    # A graph is captured after a warm-up on a side stream.
    urgent.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(urgent):
        model(inputs)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        hidden = model(inputs)

    total = 0.0
    for _ in range(requests):
        with torch.cuda.nvtx.range("request"):
            inputs.copy_(batch, non_blocking=True)
            graph.replay()
            urgent.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(urgent):
                total += (hidden @ hidden.T).softmax(-1).amax(-1).sum().item()
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--profile", help="run under torch.profiler, and save to this")
    arguments = parser.parse_args()
    if arguments.profile is None:
        print(serve(arguments.requests))
        return
    with torch.profiler.profile() as profile:
        print(serve(arguments.requests))
    profile.export_chrome_trace(arguments.profile)


if __name__ == "__main__":
    main()
