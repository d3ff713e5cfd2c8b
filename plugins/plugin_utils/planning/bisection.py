"""The largest number that passes a costly test, where it is likely to be at or near the top."""

from __future__ import annotations

from collections.abc import Callable


def largest(passes: Callable[[int], bool], least: int, most: int) -> int:
    """It tries 0, 1, 3, 7 and so on below `most`, and then bisects. `least` is taken to pass."""
    top = most
    while least < most:
        number = max(min(most, 2 * most - top + 1), (least + most + 1) // 2)
        if passes(number):
            least = number
        else:
            most = number - 1
    return least
