"""Whether the chains and replicas have converged, in plain words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mcmcpdf.analysis.diagnostics import FEWEST_DRAWS, Diagnostics, diagnose
from mcmcpdf.arrays import Array
from mcmcpdf.records import record

R_HAT_LIMIT = 1.01
ESS_LIMIT = 400.0
WANDERING_R_HAT = 1.1
WANDERING_DRAWS = 100  # in shorter chains, a large R̂ says nothing about the posterior
MOST_FAILED_REPLICAS = 0.05
MARGIN = 1.3  # on the draws asked for, since the next R̂ and ESS fluctuate too


@record
class Verdict:
    """`draws_needed` is per chain, the cut included; it is None if converged, or if no length would do."""

    converged: bool
    failed: tuple[str, ...]
    messages: tuple[str, ...]
    draws_needed: int | None
    r_hat: float  # the largest of either kind
    ess: float  # the smallest of either kind


def judge(
    estimates: Mapping[str, Diagnostics],
    *,
    never: Sequence[int] = (),
    cut: int = 0,
    divergent: int = 0,
    target_ess: float = ESS_LIMIT,
) -> Verdict:
    """Apply the checks. `never` and `cut` come from the thermalisation; `divergent` is only reported."""
    first = next(iter(estimates.values()))
    r_hats = {name: float(np.max([each.r_hat, each.r_hat_classic])) for name, each in estimates.items()}
    sizes = {name: float(np.min([each.ess_bulk, each.ess_tail])) for name, each in estimates.items()}
    r_hat, ess = float(np.max(list(r_hats.values()))), float(np.min(list(sizes.values())))
    if first.chains < 2:
        message = "One chain cannot show convergence, which compares chains: set sampler.chains to 4 or more."
        return Verdict(False, tuple(estimates), (message,), None, r_hat, ess)
    if first.draws < FEWEST_DRAWS:
        message = f"Only {first.draws} draws per chain follow the thermalisation cut: raise sampler.draws."
        return Verdict(False, tuple(estimates), (message,), 2 * cut + WANDERING_DRAWS, r_hat, ess)

    target_ess = max(target_ess, ESS_LIMIT)
    unmixed = sorted((name for name in r_hats if not r_hats[name] < R_HAT_LIMIT), key=lambda n: -r_hats[n])
    scarce = [name for name in sizes if not sizes[name] > target_ess]
    wandering = [
        name for name in unmixed if r_hats[name] > WANDERING_R_HAT and first.draws >= WANDERING_DRAWS
    ]
    stuck = sorted({chain for each in estimates.values() for chain in each.stuck})
    failed = tuple(
        name for name in estimates if name in unmixed + scarce or estimates[name].stuck or len(never)
    )
    # R̂² - 1 falls as 1 / draws.
    growth = np.max(
        [(r_hat**2 - 1) / (R_HAT_LIMIT**2 - 1), target_ess / ess, 1.5 if stuck or len(never) else 1]
    )
    needed = None
    if failed and np.isfinite(growth):
        needed = 50 * math.ceil((cut + MARGIN * growth * first.draws) / 50)

    messages = []
    if not failed:
        messages.append(
            f"Converged: the largest R̂ is {r_hat:.4f} (limit {R_HAT_LIMIT}) "
            f"and the smallest effective sample size is {ess:,.0f} (limit {target_ess:,.0f})."
        )
    if len(never):
        messages.append(
            f"{_chains(never)} never reached the typical posterior density. Run longer; if that does not "
            "help, bound the parameters to exclude the poor local minimum that holds the chain."
        )
    if stuck:
        messages.append(
            f"{_chains(stuck)} stood still for half the run or more, so the errors cannot be trusted. "
            "Run longer, or bound the parameters to exclude the region where the sampler sticks."
        )
    if unmixed:
        listing = _listing(f"{name} ({r_hats[name]:.3f})" for name in unmixed)
        messages.append(f"The chains disagree: R̂ is not below {R_HAT_LIMIT} for {listing}.")
    if scarce:
        listing = _listing(f"{name} ({sizes[name]:.0f})" for name in scarce)
        messages.append(f"The effective sample size is not above {target_ess:,.0f} for {listing}.")
    if wandering:
        messages.append(
            f"The chains wander in {_listing(wandering)} without settling on one distribution. If a longer "
            "run leaves R̂ this high, the posterior has separate modes, or is improper because the data do "
            "not constrain these parameters: bound or fix them, starting with the first."
        )
    elif needed and (unmixed or scarce):
        hint = " More chains would not lower R̂." if unmixed else " More chains would do as well."
        messages.append(f"About {needed} draws per chain are needed: set sampler.draws and run again.{hint}")
    if divergent:
        share = divergent / (first.chains * first.draws)
        messages.append(
            f"Divergent trajectories, all rejected: {divergent:,} ({100 * share:.2g}% of the draws)."
        )
    return Verdict(not failed, failed, tuple(messages), needed, r_hat, ess)


def enough_replicas(converged: Array) -> bool:
    """Whether so few fits failed that leaving them out does not narrow the bands."""
    return bool(converged.mean() >= 1 - MOST_FAILED_REPLICAS)


def quick_check(samples: Mapping[str, Array], **options: Any) -> Verdict:
    """The verdict of `judge` from samples (chain, draw), without the cost of the estimates."""
    return judge({name: diagnose(values) for name, values in samples.items()}, **options)


def _chains(indices: Sequence[int]) -> str:
    if len(indices) > 8:
        return f"{len(indices)} chains ({', '.join(map(str, indices[:8]))}, ...)"
    return f"Chain{'s' if len(indices) > 1 else ''} {_listing(map(str, indices))}"


def _listing(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
