"""Running the benchmark, and its results as Markdown."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from mcmcpdf.fitting.minima import find_fit
from mcmcpdf.model.posterior import Posterior

from .measure import Clock
from .parts import chi2_microseconds, operator_seconds, replica_rates
from .samplers import blackjax_nuts, emcee_ensemble, ours

_NAMES = {"hmc": "**mcmcpdf**", "adaptive_metropolis": "our adaptive Metropolis"}
_RATIOS = "card | parameters | points | bulk ESS/s over the faster peer's | tail | exact χ², µs | product, µs"
_DETAILS = "card | sampler | bulk ESS/s | tail ESS/s | whole job: bulk | tail | ms per bulk ESS | R̂"


def _number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 99.5 else f"{value:.2g}"


def _table(header: str, rows: Iterable[Sequence[str]]) -> str:
    names = header.split(" | ")
    return "\n".join(f"| {' | '.join(row)} |" for row in (names, ["---"] * len(names), *rows))


def tables(cards: list[Path], seconds: float) -> str:
    ratios, details, parts = [], [], []
    for card in cards:
        with (setup := Clock()).running():
            posterior = Posterior.from_card(card)
            fit = find_fit(posterior)
        if not parts:
            our_rate, their_rate, excess = replica_rates(posterior, fit)
            our_time, their_time = operator_seconds(posterior)
            parts = [
                [
                    f"replica fits per CPU second (our minima at most {excess:.1g} higher)",
                    _number(our_rate),
                    f"iminuit: {_number(their_rate)}",
                    f"{our_rate / their_rate:.0f}×",
                ],
                [
                    "CPU seconds to build the operator",
                    _number(our_time),
                    f"HOPPET: {_number(their_time)}",
                    f"{their_time / our_time:.0f}×",
                ],
            ]
        centred = posterior.changed(centre=fit.values)
        hmc, starts = ours(posterior, fit, "hmc", seconds)
        peers = [blackjax_nuts(centred, fit, starts, seconds), emcee_ensemble(centred, starts, seconds)]
        for result in (hmc, *peers, ours(posterior, fit, "adaptive_metropolis", seconds)[0]):
            whole = result.rates * result.sampling / (result.sampling + result.warm_up + setup.seconds)
            figures = map(_number, (*result.rates, *whole, 1e3 / result.rates[0]))
            details.append(
                [
                    f"`{card.stem}`",
                    _NAMES.get(result.sampler, result.sampler),
                    *figures,
                    f"{result.r_hat:.2f}",
                ]
            )
            print(*details[-1], file=sys.stderr)
        gains = [f"{hmc.rates[kind] / max(peer.rates[kind] for peer in peers):.0f}×" for kind in (0, 1)]
        sizes = (len(posterior.names), posterior.data.points)
        ratios.append(
            [f"`{card.stem}`", *map(str, sizes), *gains, *map(_number, chi2_microseconds(centred, starts))]
        )
    return "\n\n".join(
        [
            _table(
                _RATIOS,
                ratios,
            ),
            _table(
                _DETAILS,
                details,
            ),
            _table(f"`{cards[0].stem}` | mcmcpdf | peer | ratio", parts),
        ]
    )
