"""CuPy kernels that are compiled at run time.

gpuwait record -- python cupy_stencil.py
"""

import cupy


def main() -> None:
    smooth = cupy.ElementwiseKernel(
        "float32 left, float32 right",
        "float32 out",
        "out = (left + right) / 2",
        "smooth",
    )
    line = cupy.arange(1 << 22, dtype=cupy.float32) % 7
    for _ in range(100):
        line = smooth(line[:-1], line[1:])
    print(float(line.max()))


if __name__ == "__main__":
    main()
