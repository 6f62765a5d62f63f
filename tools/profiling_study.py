"""Profile our own Hessian export of the HERA fit with a further set, and compare with the full refit.

python tools/profiling_study.py FOLDER
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml

import mcmcpdf

BASE = Path(__file__).parents[1] / "configs/hera.yaml"
FURTHER = {
    "NMC, p": {"name": "NMC_NC_NOTFIXED_P_EM-SIGMARED", "variant": "legacy"},
    "BCDMS, p": {"name": "BCDMS_NC_NOTFIXED_P_EM-F2", "variant": "legacy"},
    "BCDMS, d": {"name": "BCDMS_NC_NOTFIXED_D_EM-F2", "variant": "legacy"},
}
SHORT = {"chains": 64, "block_size": 64, "draws": None}
AT = (["g", "uv", "dv", "ubar", "dbar"], np.array([1e-3, 0.01, 0.1, 0.3]), 10)


def command(*arguments: object) -> None:
    subprocess.run(
        [sys.executable, "-m", "mcmcpdf", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL
    )


def run(folder: Path, **keys: object) -> np.ndarray:
    """Samples of x f for the base card with these keys on top."""
    card = folder.with_suffix(".yaml")
    card.write_text(yaml.safe_dump({"extends": str(BASE.absolute()), "replicas": {"count": 0}, **keys}))
    command("run", card, "-o", folder)
    return mcmcpdf.load(folder).thinned(10_000).xf(*AT)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    before = run(folder / "fit")
    if not (folder / "Base").exists():
        command("export", folder / "fit", "--name", "Base", "--kind", "hessian", "-o", folder)
    fitted = yaml.safe_load(BASE.read_text())["data"]["sets"]
    print("set: the refit's largest move in old σ; the profile's largest miss in new σ; its relative widths")
    for number, (name, entry) in enumerate(FURTHER.items()):
        refit = run(folder / f"refit-{number}", data={"sets": [*fitted, entry]}, sampler=SHORT)
        profile = run(
            folder / f"profile-{number}", data={"sets": [entry]}, pdfs={"lhapdf": "Base"}, sampler=None
        )
        move = np.abs(refit.mean(axis=0) - before.mean(axis=0)) / before.std(axis=0)
        miss = np.abs(profile.mean(axis=0) - refit.mean(axis=0)) / refit.std(axis=0)
        widths = profile.std(axis=0) / refit.std(axis=0)
        print(
            f"{name}: {move.max():.1f}; {miss.max():.2f}; {widths.min():.2f} to {widths.max():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
