"""`mcmcpdf.sample`, `fit` and `predict`. A card is a path, or a dict with the keys of one."""

import contextlib
import math
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Literal

from mcmcpdf.api.fits import FitResult, fit_card
from mcmcpdf.api.predictions import Prediction, card_to_predict, predict_card
from mcmcpdf.api.runs import PrintableResult, load
from mcmcpdf.api.updates import PrintableUpdate
from mcmcpdf.card.loader import CardSource, card_name
from mcmcpdf.errors import InputError, in_file
from mcmcpdf.run.parallel.session import Session, local_session
from mcmcpdf.run.pipeline import run_any_card

Cores = int | Literal["all"]
Location = str | os.PathLike[str]


def sample(
    card: CardSource,
    output: Location,
    *,
    cores: Cores = 1,
    target_ess: float | None = None,
    seed: int | None = None,
    overwrite: bool = False,
) -> PrintableResult | PrintableUpdate:
    """`mcmcpdf run`: make, resume or extend the run in `output`, and return it as `load` does.

    The samples do not depend on `cores`. A run that fails its checks is returned with a warning.
    """
    if not (target_ess is None or (isinstance(target_ess, Real) and 0 < float(target_ess) < math.inf)):
        raise InputError(f"target_ess should be a positive number, not {target_ess!r}")
    if not (seed is None or (isinstance(seed, Integral) and 0 <= int(seed) < 2**63)):
        raise InputError(f"seed should be a whole number from 0 to 2**63 - 1, not {seed!r}")
    folder, seed = Path(output).expanduser(), None if seed is None else int(seed)
    with _session(card, cores) as session:
        run_any_card(session, card, seed, folder, float(target_ess) if target_ess else None, overwrite)
    run = load(folder)
    if not run.verdict.converged:
        warnings.warn("\n".join([f"{folder} failed its checks.", *run.verdict.messages]), stacklevel=2)
    return run


def fit(card: CardSource, *, cores: Cores = 1, local: bool = False) -> FitResult:
    """`mcmcpdf fit`: the minimum with Hessian errors. One that is not valid is returned with a warning."""
    with _session(card, cores) as session:
        found = fit_card(session, card, local)
    if not found.valid:
        warnings.warn("The minimum is not valid: print the fit to see why.", stacklevel=2)
    return found


def predict(card: CardSource, *, cores: Cores = 1, lhapdf: Location | Sequence[Location] = ()) -> Prediction:
    """`mcmcpdf predict`: predictions and χ² from published sets, or at the card's start values.

    The sets in `lhapdf` join the card's own, or replace its parametrisation.
    """
    sets = [lhapdf] if isinstance(lhapdf, str | os.PathLike) else lhapdf
    with _session(card, cores) as session:
        return predict_card(session, card_to_predict(card, [os.fspath(each) for each in sets]))


@contextlib.contextmanager
def _session(card: CardSource, cores: Cores) -> Iterator[Session]:
    if not isinstance(card, str | os.PathLike | Mapping):
        raise InputError(f"a card should be a path or a dict, not of type {type(card).__name__}")
    if not (cores == "all" or (isinstance(cores, Integral) and int(cores) > 0)):
        raise InputError(f"cores should be a positive whole number or 'all', not {cores!r}")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = usable if cores == "all" else min(int(cores), usable)
    with local_session(workers) as session, in_file(card_name(card)):
        yield session
