"""Processes that draw figures while the main one computes. Importing this module loads nothing slow."""

import gc
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

_MOST_PAINTERS = 4


@contextmanager
def painters() -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` over a few processes, which start to load Matplotlib at once."""
    count = min(_MOST_PAINTERS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 2)
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as pool:
        for _ in range(count):
            pool.submit(_load_matplotlib)
        yield pool.map


def _load_matplotlib() -> None:
    gc.set_threshold(1_000_000)  # frequent collections would take a fifth of the drawing time
    import mcmcpdf.output.drawing  # noqa: F401
