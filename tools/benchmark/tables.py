"""Running the benchmark, and its results as Markdown."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

import mcmcpdf

from .parts import operator_seconds, replica_rates
from .samplers import blackjax_nuts, checked_run, emcee_ensemble, ours

COLUMNS = (
    "card",
    "CPU s to a checked result",
    "parameters",
    "points",
    "bulk over the faster peer",
    "tail",
    "mcmcpdf, bulk / tail ESS per CPU s",
    "NUTS",
    "emcee",
)


def _number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 9.95 else f"{value:.2g}"


def line(cells: Sequence[str]) -> str:
    """One row of a table."""
    return f"| {' | '.join(cells)} |"


def table(names: Sequence[str], lines: Iterable[str]) -> str:
    """The rows under a header."""
    return "\n".join([line(names), line(["---"] * len(names)), *lines])


def card_line(card: Path, seconds: float) -> str:
    """A run of the card, and then each sampler for this long."""
    mcmcpdf.Posterior.from_card(card)  # fills the cache
    with tempfile.TemporaryDirectory() as scratch:
        total, passed = checked_run(card, folder := Path(scratch))
        run = mcmcpdf.load(folder)
        own, draws = ours(run.posterior, folder, seconds), np.random.default_rng(0).permutation(run.theta)
        posterior = run.posterior.changed(centre=run.fit.values)
    peers = [peer(posterior, draws, seconds) for peer in (blackjax_nuts, emcee_ensemble)]
    gains = (f"{_number(gain)}×" for gain in own / np.max(peers, axis=0))
    rates = (" / ".join(map(_number, each)) for each in (own, *peers))
    sizes = str(len(posterior.names)), str(posterior.data.points)
    return line([f"`{card.stem}`", _number(total) + ("" if passed else ", failed"), *sizes, *gains, *rates])


def parts_table(card: Path) -> str:
    """The replicas and the operator, each against its own peer."""
    from mcmcpdf.fitting.minima import find_fit

    posterior = mcmcpdf.Posterior.from_card(card)
    our_rate, their_rate, excess = replica_rates(posterior, find_fit(posterior))
    if excess > 0.01:
        raise RuntimeError(f"a replica's minimum lies {excess:.2g} above iminuit's")
    our_time, their_time = operator_seconds(posterior)
    rows = [
        ("replica fits per CPU second", our_rate, "iminuit", their_rate, our_rate / their_rate),
        ("CPU seconds to build the operator", our_time, "HOPPET", their_time, their_time / our_time),
    ]
    lines = (
        line([what, _number(own), f"{peer}: {_number(theirs)}", f"{gain:.0f}×"])
        for what, own, peer, theirs, gain in rows
    )
    return table((f"`{card.stem}`", "mcmcpdf", "peer", "ratio"), lines)
