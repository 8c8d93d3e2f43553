"""The kernel of `in_torch.py triton`, which is compiled again for each `count`."""

import triton
import triton.language as tl


@triton.jit  # type: ignore[misc]
def add_one(values, count: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.arange(0, 1024)
    tl.store(values + at, tl.load(values + at) + 1, mask=at < count)
