"""Cards whose predictions are linear in one amplitude and whose errors are fixed, for closed forms."""

import numpy as np
import yaml

from tests.run.harness import tiny_card


def linear_card(folder, amplitude, name="card.yaml", sets=None, others=None, pdfs=None, **changes):
    """The tiny card with only Asea free, as `amplitude` says, and any `others`."""
    settings = {"likelihood": {"errors": "fixed", "normalisation": "offset"}, "replicas": {"count": 0}}
    path = tiny_card(folder, name, **settings | changes)
    card = yaml.safe_load(path.read_text())
    card["parameters"] = {"Bg": -0.1, "Cuv": 3.5, "Asea": {"start": 0.15} | amplitude} | (others or {})
    card["pdfs"] |= pdfs or {}
    if sets:
        card["data"]["sets"] = [{"path": each, "observable": "F2", "current": "NC"} for each in sets]
    path.write_text(yaml.safe_dump(card, sort_keys=False))
    return path


def parabola(posterior):
    """The centre, width and χ² at the centre of the likelihood in Asea, checked to be normal."""
    x = np.linspace(0.14, 0.16, 9)
    theta = np.tile(posterior.start, (len(x), 1))
    theta[:, posterior.names.index("Asea")] = x
    (a, b, c), (misfit,), *_ = np.polyfit(x, posterior.chi2(theta), 2, full=True)
    assert misfit < 1e-8
    return -b / (2 * a), a**-0.5, c - b**2 / (4 * a)


def normal(mean, sd):
    return {"prior": {"kind": "normal", "mean": float(mean), "sd": float(sd)}}
