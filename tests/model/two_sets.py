"""The tiny card, with its points dealt out to several sets that share a normalisation error."""

import numpy as np
import yaml

from mcmcpdf import Posterior
from mcmcpdf.fitting.chains import sample_segment, tune
from mcmcpdf.fitting.minima import find_fit
from tests.run.harness import HERE, tiny_card

NETWORK = {"hidden": [6], "patience": 40, "max_steps": 200}


def split_card(folder, factors=(1, 1), **changes):
    """Each set's values are multiplied by its factor."""
    table = np.loadtxt(HERE / "tiny.csv", delimiter=",", skiprows=2)
    folder.mkdir(parents=True, exist_ok=True)
    sets = []
    for number, factor in enumerate(factors):
        rows = table[number :: len(factors)] * [1, 1, factor, factor, factor]
        np.savetxt(
            folder / f"set{number}.csv", rows, delimiter=",", header="x,Q2,value,stat,corr_norm", comments=""
        )
        sets.append({"path": f"set{number}.csv", "observable": "F2", "current": "NC"})
    return tiny_card(folder, data={"sets": sets}, **{"replicas": {"count": 0}} | changes)


def split_posterior(folder, factors=(1, 1), **changes):
    return Posterior.from_card(split_card(folder, factors, **changes))


def network_card(folder, count=30, network=NETWORK, **sections):
    path = split_card(folder)
    card = yaml.safe_load(path.read_text())
    del card["sampler"], card["parameters"]
    path.write_text(
        yaml.safe_dump(card | {"pdfs": {"network": network}, "replicas": {"count": count}} | sections)
    )
    return path


def assert_gradient(posterior, theta, direction):
    slope = np.diff(posterior.log_density([theta - 1e-6 * direction, theta + 1e-6 * direction]))[0] / 2e-6
    gradient = posterior.gradient(theta)[0]
    assert abs(gradient @ direction - slope) < 1e-5 * np.linalg.norm(gradient) * np.linalg.norm(direction)


def sample(posterior, segments=3):
    """The warm-up's sampler, and draws (n, d) after the first segment."""
    sampler, pieces = tune(posterior, find_fit(posterior)), []
    for segment in range(segments):
        pieces.append(
            sample_segment(posterior, sampler, 0, segment, pieces[-1][:, -1] if pieces else None).theta
        )
    return sampler.tuning.in_maps.modes[0], np.concatenate(pieces[1:]).reshape(-1, len(posterior.names))
