"""Weights that change smoothly with the evidence, in place of thresholds that one more row could cross."""

from typing import Any

import numpy as np


def smoothstep(evidence: Any, none_at: Any, full_at: Any) -> Any:
    """3 x^2 - 2 x^3, where x runs from 0 to 1 between those two ends."""
    share = np.clip((evidence - none_at) / (full_at - none_at), 0.0, 1.0)
    return share * share * (3 - 2 * share)


def rolloff(ratios: Any) -> Any:
    """1 / (1 + x^4): near 1 up to a ratio of a half, and falling faster than x grows beyond 1."""
    squares = np.square(np.clip(ratios, -1e30, 1e30))
    return 1 / (1 + squares * squares)
