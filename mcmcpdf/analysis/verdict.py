"""Whether a run can be believed, in plain words. Every verdict is made here."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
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

_MOST_LISTED = 8
_LARGEST_MARGIN = 1.5
_STUCK_GROWTH = 1.5  # a guess: nothing measures how long a chain will stay stuck


@record
class Verdict:
    """`draws_needed` is per chain, the cut included; it is None if converged, or if no length would do."""

    converged: bool
    failed: tuple[str, ...]
    messages: tuple[str, ...]
    draws_needed: int | None
    r_hat: float  # the largest of either kind
    ess: float  # the smallest of either kind


@dataclass(frozen=True)
class Flaw:
    """Something that fails a run whatever its length: the quantities at fault, and what to do."""

    names: tuple[str, ...]
    message: str


def judge(
    estimates: Mapping[str, Diagnostics],
    *,
    pdf_values: Mapping[str, Diagnostics] | None = None,
    never: Sequence[int] = (),
    cut: int = 0,
    divergent: int = 0,
    target_ess: float = ESS_LIMIT,
    flaws: Sequence[Flaw] = (),
    notes: Sequence[str] = (),
    remedy: str = "set sampler.draws and run again",
) -> Verdict:
    """The verdict on some chains. `never` and `cut` come from the thermalisation.

    `pdf_values` are judged by their ranks alone, as their bands are: far from the data they span orders of
    magnitude, and one draw would decide the classic R̂. `divergent` and `notes` are only reported. `remedy`
    says how to get more draws.
    """
    first, target_ess = next(iter(estimates.values())), max(target_ess, ESS_LIMIT)
    r_hats, sizes = _worst_figures(estimates, pdf_values or {})
    r_hat, ess = float(np.max(list(r_hats.values()))), float(np.min(list(sizes.values())))
    if first.chains < 2:
        message = "One chain cannot show convergence, which compares chains: set sampler.chains to 4 or more."
        return _verdict(flaws, list(estimates), [message], None, r_hat, ess)
    if first.draws < FEWEST_DRAWS:
        message = f"Only {first.draws} draws per chain follow the thermalisation cut: {remedy}."
        return _verdict(flaws, list(estimates), [message], 2 * cut + WANDERING_DRAWS, r_hat, ess)

    unmixed = sorted((name for name in r_hats if not r_hats[name] < R_HAT_LIMIT), key=lambda n: -r_hats[n])
    scarce = sorted((name for name in sizes if not sizes[name] > target_ess), key=lambda n: sizes[n])
    stuck = sorted({chain for each in estimates.values() for chain in each.stuck})
    at_fault = {*unmixed, *scarce, *(name for name, each in estimates.items() if each.stuck or len(never))}
    failed = [name for name in r_hats if name in at_fault]
    needed = _draws_needed(first, cut, r_hat, target_ess / ess, bool(stuck or len(never))) if failed else None

    messages = _about_chains(never, stuck)
    if unmixed:
        listed = listing(f"{name} ({r_hats[name]:.3f})" for name in unmixed)
        messages.append(f"The chains disagree: R̂ is not below {R_HAT_LIMIT} for {listed}.")
    if scarce:
        listed = listing(f"{name} ({sizes[name]:.0f})" for name in scarce)
        messages.append(f"The effective sample size is not above {target_ess:,.0f} for {listed}.")
    if r_hat > WANDERING_R_HAT and first.draws >= WANDERING_DRAWS:
        messages.append(_wandering([name for name in unmixed if r_hats[name] > WANDERING_R_HAT], estimates))
    elif needed and (unmixed or scarce) and not flaws:
        hint = "More chains would not lower R̂." if unmixed else "More chains would do as well."
        messages.append(f"About {needed} draws per chain are needed: {remedy}. {hint}")
    if not (failed or flaws):
        messages.append(
            f"Converged: the largest R̂ is {r_hat:.4f} (limit {R_HAT_LIMIT}) "
            f"and the smallest effective sample size is {ess:,.0f} (limit {target_ess:,.0f})."
        )
    if divergent:
        share = divergent / (first.chains * first.draws)
        messages.append(
            f"Divergent trajectories, all rejected: {divergent:,} ({100 * share:.2g}% of the draws)."
        )
    return _verdict(flaws, failed, [*messages, *notes], needed, r_hat, ess)


def judge_networks(converged: Array, flaws: Sequence[Flaw] = ()) -> Verdict:
    """The verdict on networks fitted to replicas, given which of them passed their own checks."""
    counts = f"{converged.sum():,} of {len(converged):,} networks"
    if enough_replicas(converged):
        return _verdict(flaws, [], [] if flaws else [f"Trained: {counts} passed their checks."])
    message = (
        f"Only {counts} reached the expected χ² and stayed smooth, so the bands cannot be trusted. "
        "Raise pdfs.network.patience and max_steps, or change the exponents."
    )
    return _verdict(flaws, ["replicas"], [message])


def enough_replicas(converged: Array) -> bool:
    """Whether so few fits failed that leaving them out does not narrow the bands."""
    return bool(converged.mean() >= 1 - MOST_FAILED_REPLICAS)


def quick_check(samples: Mapping[str, Array], **options: Any) -> Verdict:
    """The verdict of `judge` from samples (chain, draw), without the cost of the estimates."""
    return judge({name: diagnose(values) for name, values in samples.items()}, **options)


def listing(words: Iterable[str]) -> str:
    """The words as in a sentence. Of a long list, only the first few."""
    shown = list(words)
    if len(shown) > _MOST_LISTED + 1:
        shown[_MOST_LISTED:] = [f"{len(shown) - _MOST_LISTED} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else shown[0]


def _worst_figures(
    estimates: Mapping[str, Diagnostics], pdf_values: Mapping[str, Diagnostics]
) -> tuple[dict[str, float], dict[str, float]]:
    """Each quantity's largest R̂ and smallest ESS, of the kinds that count for it."""
    r_hats = {name: float(np.max([each.r_hat, each.r_hat_classic])) for name, each in estimates.items()}
    sizes = {name: float(np.min([each.ess_bulk, each.ess_tail])) for name, each in estimates.items()}
    for name, each in pdf_values.items():
        # A value that underflows in many draws has no tail on that side.
        r_hats[name], sizes[name] = each.r_hat, float(np.fmin(each.ess_bulk, each.ess_tail))
    return r_hats, sizes


def _verdict(
    flaws: Sequence[Flaw],
    failed: Sequence[str],
    messages: Sequence[str],
    needed: int | None = None,
    r_hat: float = math.nan,
    ess: float = math.nan,
) -> Verdict:
    """Flaws come first, and no number of draws mends them."""
    return Verdict(
        converged=not (failed or flaws),
        failed=tuple(dict.fromkeys([*(name for flaw in flaws for name in flaw.names), *failed])),
        messages=(*(flaw.message for flaw in flaws), *messages),
        draws_needed=None if flaws else needed,
        r_hat=r_hat,
        ess=ess,
    )


def _draws_needed(found: Diagnostics, cut: int, r_hat: float, shortfall: float, stuck: bool) -> int | None:
    """R̂² - 1 falls as 1 / draws, and the ESS grows as the draws.

    The next R̂ will fluctuate too. It compares the means of m half chains, whose variance has the relative
    error √(2 / (m - 1)), and the margin is twice that.
    """
    growth = np.max([(r_hat**2 - 1) / (R_HAT_LIMIT**2 - 1), shortfall, _STUCK_GROWTH if stuck else 1])
    margin = min(1 + 2 * math.sqrt(2 / (2 * found.chains - 1)), _LARGEST_MARGIN)
    return 50 * math.ceil((cut + margin * growth * found.draws) / 50) if np.isfinite(growth) else None


def _about_chains(never: Sequence[int], stuck: Sequence[int]) -> list[str]:
    def chains(indices: Sequence[int]) -> str:
        return f"Chain{'s' if len(indices) > 1 else ''} {listing(map(str, indices))}"

    messages = []
    if len(never):
        messages.append(
            f"{chains(never)} never reached the typical posterior density. Run longer; if that does not "
            "help, bound the parameters to exclude the poor local minimum that holds the chain."
        )
    if stuck:
        messages.append(
            f"{chains(stuck)} stood still for half the run or more, so the errors cannot be trusted. "
            "Run longer, or bound the parameters to exclude the region where the sampler sticks."
        )
    return messages


def _wandering(names: Sequence[str], estimates: Mapping[str, Diagnostics]) -> str:
    """Parameters are named rather than PDF values, since only they can be bounded."""
    return (
        f"The chains wander in {listing([name for name in names if name in estimates] or names)} without "
        "settling on one distribution. If a longer run leaves R̂ this high, the posterior has separate modes, "
        "or is improper because the data do not constrain these parameters: bound or fix them, starting with "
        "the first."
    )
