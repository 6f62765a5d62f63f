"""Run the examples in the docs of release 0.1.0 against the code that is installed.

    python tools/released_examples.py [FOLDER]

They run as they were printed, beside that release's cards and scripts, which are taken from git. Only the
closure test is shortened. The files that the docs leave to the reader are made first. It takes a few minutes.
"""

import importlib.util
import os
import re
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path

import yaml

from mcmcpdf.card import load_card

RELEASE = "6a54a35"
ROOT = Path(__file__).parents[1]
FIRST_PAGES = ("tutorial.md", "output.md", "api.md")  # The others use what these make.

# Installing, testing, long studies and batch jobs. The tests cover the last under a real SLURM.
_LEFT_OUT = re.compile(r"pip install|tools/quickstart|tension_study")
_PLAIN_RUN = {"sampler": {"chains": 64, "block_size": 64}, "replicas": {"count": 0}}
_VARIATIONS = {
    "central": {},
    "charm-low": {"theory": {"m_charm": 1.4}},
    "charm-high": {"theory": {"m_charm": 1.5}},
    "q2-cut": {"data": {"cuts": {"q2_min": 15}}},
    "scale-up": {"theory": {"renormalisation_scale": 2}},
    "scale-down": {"theory": {"renormalisation_scale": 0.5}},
    "seed-1": {"seed": 11},
    "seed-2": {"seed": 12},
    "mine": {"seed": 13},
}


def examples(page: Path) -> Iterator[tuple[str, str]]:
    """The language and text of each fenced block, and of each indented command."""
    pattern = r"^```(\w+)\n(.*?)^```|^    (?:\$ )?((?:mpirun -n \d+ )?mcmcpdf [^\n]*)"
    for language, code, command in re.findall(pattern, page.read_text(), re.DOTALL | re.MULTILINE):
        yield language or "sh", code or command


def yaml_on(page: str) -> list[dict]:
    return [yaml.safe_load(code) for language, code in examples(Path("docs", page)) if language == "yaml"]


def write_card(name: str, card: dict, *changes: dict) -> None:
    for change in changes:
        card = card | {
            key: card.get(key, {}) | value if isinstance(value, dict) else value
            for key, value in change.items()
        }
    Path(name).write_text(yaml.safe_dump(card, sort_keys=False))


def shell(code: str) -> None:
    subprocess.run(["bash", "-e", "-c", code], check=True, stdout=subprocess.DEVNULL)


def set_the_scene() -> None:
    shell(f"git -C '{ROOT}' archive {RELEASE} README.md docs configs tools | tar x")
    (small,), hera = yaml_on("card.md"), yaml.safe_load(Path("configs/hera.yaml").read_text())
    write_card("card.yaml", small, _PLAIN_RUN, yaml_on("parametrisations.md")[0])
    prior = {"kind": "normal", "mean": 9, "sd": 5}
    write_card("other.yaml", hera, {"parameters": {"Cg": hera["parameters"]["Cg"] | {"prior": prior}}})
    ranges = {"Bg": (-0.5, 1), "Cg": (2, 20), "Cuv": (2, 8), "Asea": (0.05, 0.5)}
    proper = {
        name: small["parameters"][name] | {"min": low, "max": high} for name, (low, high) in ranges.items()
    }
    write_card("fourteen-parameters.yaml", small, {"parameters": proper}, {"parameters": {"fs": 0.3}})
    for name, change in {**_VARIATIONS, "ten-parameters": {"parameters": proper}}.items():
        write_card(f"{name}.yaml", small, _PLAIN_RUN, change)
        shell(f"mcmcpdf run {name}.yaml -o runs/{name}")


def check_keys(code: str) -> None:
    """A block of keys is valid on top of the card that it could belong to."""
    keys = yaml.safe_load(code)
    (card,) = yaml_on("card.md")
    if "Agp" in keys.get("parameters", {}):
        card["pdfs"]["g"] = [card["pdfs"]["g"], {"A": "-Agp", "B": 0.5, "C": 25}]
    write_card("keys.yaml", card, keys)
    load_card("keys.yaml")


def run(language: str, code: str, names: dict) -> None:
    if language == "csv":
        Path("mine.csv").write_text(code)
        sets = [each for each in yaml_on("data.md")[0]["data"]["sets"] if "mine.csv" in str(each)]
        write_card("table.yaml", yaml_on("card.md")[0], {"data": {"sets": sets}})
        shell("mcmcpdf predict table.yaml")
    elif language == "yaml":
        check_keys(code)
    elif language == "sh":
        shell(code.replace("--experiments 200", "--experiments 2").replace(". .venv/bin/activate", ""))
    elif code.startswith("# forms.py"):
        Path("forms.py").write_text(code)
    else:
        exec(code, names)


def main(folder: Path) -> int:
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    set_the_scene()
    pages = dict.fromkeys([*(Path("docs", name) for name in FIRST_PAGES), *sorted(Path("docs").glob("*.md"))])
    failed = 0
    for page in [*pages, Path("README.md")]:
        names = {"mcmcpdf": importlib.import_module("mcmcpdf")}
        if page.name == "README.md":  # It starts afresh, like the tutorial.
            shell("rm -rf sets")
        for language, code in examples(page):
            outcome = "left out"
            if not (
                _LEFT_OUT.search(code) or ("import lhapdf" in code and not importlib.util.find_spec("lhapdf"))
            ):
                try:
                    run(language, code, names)
                    outcome = "ran"
                except Exception:
                    traceback.print_exc()
                    outcome, failed = "FAILED", failed + 1
            print(f"{outcome}: {page}: {code.strip().splitlines()[0]}", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else temporary)))
