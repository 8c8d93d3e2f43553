"""Times the steps of a PyTorch program, whenever it is given a turn.

usage: torch_steps.py llm|small|train|graphed|gemms SOCKET
The first three are bound by their host, and the others by the GPU.
"""

import socket
import sys
import time
from collections.abc import Callable

import torch

Step = Callable[[], object]


def llm() -> tuple[Step, int]:
    from transformers import LlamaConfig, LlamaForCausalLM

    shape = LlamaConfig(
        hidden_size=1024,
        intermediate_size=2816,
        num_hidden_layers=8,
        num_attention_heads=16,
        vocab_size=8000,
    )
    with torch.device("cuda"):
        model = LlamaForCausalLM(shape).bfloat16().eval()
        prompt = torch.randint(8000, (1, 32))
    return lambda: model.generate(
        prompt, max_new_tokens=16, min_new_tokens=16, do_sample=False, pad_token_id=0
    ), 1


def small() -> tuple[Step, int]:
    torch.set_grad_enabled(False)
    layers = [(torch.nn.Linear(256, 256), torch.nn.GELU()) for _ in range(40)]
    model = torch.nn.Sequential(*sum(layers, ())).cuda().bfloat16()
    rows = torch.randn(8, 256, device="cuda", dtype=torch.bfloat16)
    return lambda: model(rows), 30


def train() -> tuple[Step, int]:
    from torchvision.models import resnet50

    model = resnet50().to("cuda", memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    images = torch.zeros(64, 3, 224, 224, device="cuda")
    labels = torch.arange(64, device="cuda")

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return step, 3


def graphed() -> tuple[Step, int]:
    """ResNet-50's inference, as one CUDA graph."""
    from torchvision.models import resnet50

    torch.set_grad_enabled(False)
    model = resnet50().to("cuda", memory_format=torch.channels_last).half().eval()
    images = torch.zeros(64, 3, 224, 224, device="cuda").half()
    model(images)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(images)
    return graph.replay, 20


def gemms() -> tuple[Step, int]:
    torch.set_grad_enabled(False)
    layers = [(torch.nn.Linear(4096, 4096), torch.nn.GELU()) for _ in range(16)]
    model = torch.nn.Sequential(*sum(layers, ())).cuda().bfloat16()
    rows = torch.zeros(8192, 4096, device="cuda", dtype=torch.bfloat16)
    return lambda: model(rows), 10


def main() -> None:
    programs = (llm, small, train, graphed, gemms)
    step, count = {each.__name__: each for each in programs}[sys.argv[1]]()
    for _ in range(3):
        step()
    torch.cuda.synchronize()
    with socket.socket(socket.AF_UNIX) as turns:
        turns.connect(sys.argv[2])
        for _ in turns.makefile():
            start = time.perf_counter()
            for _ in range(count):
                with torch.cuda.nvtx.range("step"):
                    step()
                    torch.cuda.synchronize()
            each_us = (time.perf_counter() - start) / count * 1e6
            turns.sendall(f"{each_us}\n".encode())


if __name__ == "__main__":
    main()
