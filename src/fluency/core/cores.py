"""How much of this machine a scorer may use."""

import os


def threads() -> int:
    """OMP_NUM_THREADS, as cluster managers set it, or every core."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(int(limit) if limit.isdigit() else available or 1, 1)
