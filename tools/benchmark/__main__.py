"""python -m tools.benchmark [CARD ...] [--seconds N] [--parts] [--write]"""

import argparse
import os
import platform
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PAGE = ROOT / "docs" / "benchmarks.md"
CARDS = [ROOT / "configs" / "hera.yaml", *sorted((HERE / "cards").glob("*.yaml"))]


def machine() -> str:
    import psutil
    import threadpoolctl

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    kernel = threadpoolctl.threadpool_info()[0].get("architecture", "its own")
    cpu = model[1] if model else platform.machine()
    return f"Measured on one of {psutil.cpu_count()} cores of an {cpu}, with OpenBLAS's {kernel} kernels."


def rewrite(name: str, change: Callable[[str], str]) -> None:
    """Change the part of the page between this name's two marks."""
    before, old, after = re.split(rf"<!-- (?:end of )?{name} -->", PAGE.read_text())
    PAGE.write_text(f"{before}<!-- {name} -->\n{change(old.strip())}\n<!-- end of {name} -->{after}")


def with_line(new: str, table: str) -> str:
    """The table with this line in place of its card's old one, or at its end."""
    return "\n".join({row.split(" | ")[0]: row for row in (*table.splitlines(), new)}.values())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument("cards", nargs="*", type=Path, default=CARDS)
    parser.add_argument("--seconds", type=float, default=8, help="CPU seconds of sampling for each sampler")
    parser.add_argument(
        "--parts", action="store_true", help="also time the first card's replicas and operator"
    )
    parser.add_argument("--write", action="store_true", help="put the results into docs/benchmarks.md")
    options = parser.parse_args()

    # Before any library counts the cores.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    from .tables import COLUMNS, card_line, parts_table, table

    print(table(COLUMNS, []))
    for card in options.cards:
        print(line := card_line(card, options.seconds), flush=True)
        if options.write:
            rewrite("samplers", partial(with_line, line))
    if options.parts:
        print(parts := parts_table(options.cards[0]))
        if options.write:
            rewrite("parts", lambda _: parts)
    print(machine())


main()
