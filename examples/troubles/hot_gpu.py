"""Multiplies matrices until the GPU reaches its power limit and lowers its clock.

With "fixed" it rests between the same steps, and so stays under the limit.
    gpuwait record -- python3 hot_gpu.py [fixed]
"""

import sys
import time

import torch


def main() -> None:
    rests = sys.argv[1:] == ["fixed"]
    matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
    product = matrix @ matrix
    torch.cuda.synchronize()
    for _ in range(50 if rests else 300):
        with torch.cuda.nvtx.range("step"):
            for _ in range(8):
                torch.matmul(matrix, matrix, out=product)
            torch.cuda.synchronize()
        if rests:
            time.sleep(0.05)


if __name__ == "__main__":
    main()
