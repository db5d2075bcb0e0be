"""A weight that grows smoothly with the evidence, in place of a threshold that one more row could cross."""

from typing import Any

import numpy as np


def smoothstep(evidence: Any, none_at: Any, full_at: Any) -> Any:
    """3 x^2 - 2 x^3, where x runs from 0 to 1 between those two ends."""
    share = np.clip((evidence - none_at) / (full_at - none_at), 0.0, 1.0)
    return share * share * (3 - 2 * share)
