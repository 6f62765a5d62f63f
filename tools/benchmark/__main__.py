"""python -m tools.benchmark [CARD ...] [--seconds N] [--write]"""

import argparse
import os
import platform
import re
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PAGE = ROOT / "docs" / "benchmarks.md"
CARDS = [
    ROOT / "configs" / "hera.yaml",
    HERE / "hera-12p.yaml",
    HERE / "hera-13p.yaml",
    HERE / "hera-modes.yaml",
]


def machine() -> str:
    import psutil
    import threadpoolctl

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    kernel = threadpoolctl.threadpool_info()[0].get("architecture", "its own")
    cpu = model[1] if model else platform.machine()
    return f"Measured on one of {psutil.cpu_count()} cores of an {cpu}, with OpenBLAS's {kernel} kernels."


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument(
        "cards", nargs="*", type=Path, default=CARDS, help="the first also times replicas and the operator"
    )
    parser.add_argument("--seconds", type=float, default=8, help="CPU seconds of sampling for each sampler")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/benchmarks.md")
    options = parser.parse_args()
    # Before any library counts the cores.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    from .tables import tables

    text = f"{tables(options.cards, options.seconds)}\n\n{machine()}"
    print(text)
    if options.write:
        before, _, after = re.split(r"<!-- (?:tables|end of tables) -->", PAGE.read_text())
        PAGE.write_text(f"{before}<!-- tables -->\n{text}\n<!-- end of tables -->{after}")


main()
