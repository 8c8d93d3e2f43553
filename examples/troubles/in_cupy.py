"""A CuPy loop with one trouble, named after the reason that gpuwait gives it.

gpuwait record -- python in_cupy.py healthy|allocation|compile|launch_bound|pageable
"""

import sys
import time

import cupy


def main(trouble: str) -> None:
    size = 1 << (10 if trouble == "launch_bound" else 26)
    line = cupy.arange(size, dtype=cupy.float32) % 7
    for _ in range(12 if trouble == "compile" else 100):
        line = (line + cupy.sin(line)) * 0.5
        if trouble == "allocation":
            cupy.get_default_memory_pool().free_all_blocks()
        elif trouble == "pageable":
            line[: size // 16].get()
        elif trouble == "compile":  # a value in the source makes each kernel a new one
            source = f"y = x + {time.time() % 1}f"
            line = cupy.ElementwiseKernel("T x", "T y", source, "shift")(line)
    print(float(line.max()))


if __name__ == "__main__":
    main(sys.argv[1])
