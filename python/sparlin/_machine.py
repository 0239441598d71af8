"""Threads and devices."""

import os
import re

from . import _core

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_core.renew_after_fork)


def get_num_threads() -> int:
    """The threads that a call may use: one for each core, or RAYON_NUM_THREADS, unless set."""
    return _core.threads()


def set_num_threads(count: int) -> None:
    """Sets the threads of later calls. No result depends on their number.

    >>> sparlin.set_num_threads(2)
    >>> sparlin.get_num_threads()
    2
    """
    if count < 1:
        raise ValueError(f"there must be at least one thread, not {count}")
    _core.set_threads(count)


def gpu_count() -> int:
    """The GPUs that can be used, which are none without an NVIDIA driver."""
    return _core.gpu_count()


def gpu_of(device: object) -> int | None:
    """The number of the GPU that a name stands for, or None for the CPU."""
    match = re.fullmatch(r"cpu|(cuda)(?::([0-9]{1,4}))?", str(device))
    if match is None:
        raise ValueError(f"the device must be 'cpu', 'cuda' or like 'cuda:1', not {device!r}")
    return int(match[2] or 0) if match[1] else None
