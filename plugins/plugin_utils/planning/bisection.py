"""The largest number that passes a costly test, where it is likely to be at or near the top."""

from __future__ import annotations

from collections.abc import Callable


def largest(passes: Callable[[int], bool], least: int, most: int) -> int:
    """It steps down from `most` by growing strides, and then bisects. `least` is taken to pass."""
    stride = 1
    while least < most:
        number = max(most - stride + 1, (least + most + 1) // 2)
        if passes(number):
            least = number
        else:
            most, stride = number - 1, 2 * stride
    return least
