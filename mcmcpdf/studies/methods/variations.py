"""Model, parametrisation and theory bands from runs that vary a central one.

As in HERAPDF (arXiv:1506.06042, section 6), model variations add in quadrature and parametrisations form an
envelope. So do scale variations. Runs that vary the same settings count once, by their extreme shifts.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.compare import NOT_OF_THE_MODEL, card_settings, changes
from mcmcpdf.errors import InputError
from mcmcpdf.studies.methods.intervals import Intervals
from mcmcpdf.studies.quantities import Quantities
from mcmcpdf.studies.result import Result

KINDS = ("model", "parametrisation", "theory")

_THEORY = ("theory.*_scale", "theory.order", "theory.scheme", "theory.fonll_damping")
_SAMPLES = 20_000


class Variation(NamedTuple):
    kind: str
    settings: tuple[str, ...]  # those that differ from the central run's
    result: Result


def _any_match(names: Sequence[str], patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, pattern) for name in names for pattern in patterns)


def classify(central: Result, others: Mapping[str, Result]) -> dict[str, Variation]:
    """Each run's kind follows from what its card changes."""
    ours, found = card_settings(central.card, central.posterior.data.fingerprint()), {}
    for name, other in others.items():
        theirs = card_settings(other.card, other.posterior.data.fingerprint())
        changed = [each.key for each in changes(ours, theirs, NOT_OF_THE_MODEL)]
        if not changed:
            raise InputError(
                f"{name} has the first run's model, so it varies nothing: `merge` joins such runs"
            )
        if _any_match(changed, ["data.cuts.*"]):  # New cuts change every set's points.
            changed = [key for key in changed if not fnmatch(key, "data.sets.*.points")]
        freed = set(central.card.free_names) ^ set(other.card.free_names)
        kind = "model"
        if _any_match(changed, ["pdfs.*"]) or freed & set().union(
            *other.card.pdfs.used_parameters().values()
        ):
            kind = "parametrisation"
        elif _any_match(changed, _THEORY):
            kind = "theory"
        found[name] = Variation(kind, tuple(sorted(changed)), other)
    return found


def _centre(result: Result, names: Sequence[str], from_fit: bool) -> Array:
    quantities = Quantities(result.posterior, names)
    return np.median(
        quantities(result.stored.best_parameters if from_fit else result.thinned(_SAMPLES).theta), axis=0
    )


def variation_errors(
    central: Result, variations: Mapping[str, Variation], names: Sequence[str], experimental: Intervals
) -> dict[str, Array]:
    """Errors (2, quantities), downwards and upwards: experimental, of each kind present, and their total.

    Shifts are those of the best fits, which carry no Monte Carlo noise, or of the medians if a run has none.
    """
    from_fit = all(each.fit for each in (central, *(variation.result for variation in variations.values())))
    centre = _centre(central, names, from_fit)
    groups: dict[str, dict[tuple[str, ...], Array]] = defaultdict(dict)
    for kind, settings, result in variations.values():
        shift, key = _centre(result, names, from_fit) - centre, settings if kind == "model" else ()
        groups[kind][key] = np.maximum(groups[kind].get(key, 0), [-shift, shift])
    errors = {"experimental": abs(np.array(experimental.ends)[:, 0] - experimental.centre)}
    errors |= {kind: np.linalg.norm(list(groups[kind].values()), axis=0) for kind in KINDS if kind in groups}
    return errors | {"total": np.linalg.norm(list(errors.values()), axis=0)}
