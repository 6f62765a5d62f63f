"""Width and coverage of each method's 68% bands on small, compatible and incompatible HERA pseudo-data.

Runs with or without mpirun, and resumes or extends its folder. Prints the tables of docs/tension.md. The
pseudo-data and faults are those of `mcmcpdf closure`; the chains are shorter, since only PDFs are scored.
"""

import argparse
import sys
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.analysis.coverage import score
from mcmcpdf.analysis.diagnostics import diagnose
from mcmcpdf.arrays import Array, Map
from mcmcpdf.card import Card, load_card
from mcmcpdf.cli.options import duration
from mcmcpdf.fitting.build import initial_state
from mcmcpdf.fitting.chains import sampling_problem, tune
from mcmcpdf.fitting.local import Descender
from mcmcpdf.fitting.minima import find_fit, fit_near
from mcmcpdf.fitting.network_replicas import network_centre, train_replicas
from mcmcpdf.inference.mcmc.chains import run_chains
from mcmcpdf.inference.warm_up.tuning import Tuning, warm_up_again
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.output.table import Table
from mcmcpdf.run.building import card_job, read_data
from mcmcpdf.run.parallel.failures import report
from mcmcpdf.run.parallel.session import Session, open_session
from mcmcpdf.studies.closure.pseudo_data import Fault, pseudo_data
from mcmcpdf.studies.linearised import Directions, linearise
from mcmcpdf.studies.methods.intervals import Intervals, hessian, of_samples
from mcmcpdf.studies.quantities import Quantities, is_pdf, set_index, usual_names
from mcmcpdf.studies.tension import TOLERANCE

CARD = Path(__file__).parents[1] / "configs" / "hera-tension.yaml"
FAULTY = "HERA_NC_318GEV_EM-SIGMARED"
SMALL = ("HERA_NC_318GEV_EP-SIGMARED", "HERA_CC_318GEV_EP-SIGMARED", "HERA_CC_318GEV_EM-SIGMARED")
CASES = ("compatible", "scaled", "incompatible", "small")
NETWORK_REPLICAS = 20
CHAINS, PILOT, DRAWS, STEP_SHARE, R_HAT_LIMIT = 48, 10, 40, 0.4, 1.2
METHODS: dict[str, dict[str, Any]] = {
    "plain": {},
    "recommended": {"likelihood": {"offsets": True, "error_scales": True}},
    "networks": {"pdfs": {"network": True}, "parameters": {}},
    "offsets": {"likelihood": {"offsets": True}},
    "error_scales": {"likelihood": {"error_scales": True}},
    "outliers": {"likelihood": {"outliers": True}},
}

Outcome = tuple[dict[str, Intervals], str]  # the intervals by label, and the first suspect's name


@dataclass(frozen=True)
class Cell:
    """One method in one case. Experiments with one index share their noise."""

    method: str
    posterior: Posterior
    predictions: Array
    faults: list[Fault]
    quantities: Quantities

    def target(self, index: int) -> Posterior:
        posterior = self.posterior
        values = pseudo_data(posterior, self.predictions, np.random.default_rng(index), self.faults)
        card = posterior.card.model_copy(update={"seed": index})
        return Posterior(card, posterior.data, replace(posterior.state, values=values))

    def prepare(self, truth: Array, map: Map) -> Any:
        """What experiments borrow from one that is not scored: a network for t0, or a fit and a tuning."""
        target = self.target(0)
        if target.card.replicas_only:
            return network_centre(target)
        start = np.append(truth, target.start[len(truth) :])
        fit = fit_near(Descender(target := target.changed(centre=start), start), start[None])
        return fit, tune(target, fit, map, maps_only=True).tuning

    def experiment(self, shared: Any, index: int) -> Outcome:
        target, found, suspect = self.target(index), {}, ""
        if target.card.replicas_only:
            replicas = train_replicas(target, shared, 0, NETWORK_REPLICAS)
            values = self.quantities(replicas.theta[replicas.converged])
            return {self.method: of_samples(values, bool(replicas.converged.all()))}, suspect
        fit, tuning = shared
        target = target.changed(centre=fit.values)
        if self.method == "plain":
            fit = fit_near(Descender(target, fit.values), fit.values[None])
            scale_factor = np.sqrt(max(1, fit.chi2 / (target.data.points - len(fit.values))))
            factors = {"Δχ² = 1": 1, "PDG scale factor": scale_factor, "tolerance √10": TOLERANCE}
            found = {label: hessian(fit, self.quantities, factor) for label, factor in factors.items()}
            for each in linearise(target, Directions.of_fit(target, fit)).suspects()[:1]:
                suspect = target.data.sets[each.number].name
        return found | {self.method: self.sample(target, tuning)}, suspect

    def sample(self, target: Posterior, tuning: Tuning) -> Intervals:
        """Short chains, after a brief warm-up from the borrowed maps."""
        stream, seed = np.random.default_rng([target.card.seed, 1]), np.random.SeedSequence(target.card.seed)
        sampler = warm_up_again(sampling_problem(target), tuning, seed).sampler
        starts = sampler.start(target, CHAINS, stream)
        theta = run_chains(sampler, target, starts, PILOT + DRAWS, stream).theta[:, PILOT:]
        values = self.quantities(theta.reshape(-1, theta.shape[2])[:, : len(target.card.free_names)])
        r_hat = max(diagnose(column.reshape(CHAINS, -1)).r_hat for column in values.T)
        return of_samples(values, r_hat < R_HAT_LIMIT)


@cache
def build(session: Session, method: str, small: bool) -> Posterior:
    settings = load_card(CARD).model_dump(exclude={"likelihood", "sampler", "replicas"}) | METHODS[method]
    if small:
        settings["data"]["sets"] = SMALL
    card = Card.model_validate(settings)
    data = read_data(session, card)
    state = session.remember(f"operator-{method}-{small}", partial(initial_state, card, data), saved=False)
    return Posterior(card, data, state)


def print_tables(outcomes: dict[str, dict[str, list[Outcome]]], truth: Array) -> None:
    """Widths are relative to the plain posterior's on the compatible data, PDF value by PDF value."""

    def scored(found: list[Outcome], label: str) -> Any:
        ends = ([getattr(each[label], end) for each, _ in found] for end in ("centre", "lower", "upper"))
        return score(truth, *map(np.array, ends))

    header = ("method", "experiments", "width", "widest", "coverage [%]", "lowest", "unsound")
    for case, methods in outcomes.items():
        rows = []
        for found, label in [(own, label) for own in methods.values() for label in own[0][0]]:
            each = scored(found, label)
            widths = each.width[0] / scored(outcomes["compatible"]["plain"][: len(found)], "plain").width[0]
            coverage = f"{100 * each.mean_coverage[0]:.0f} ± {100 * each.mean_coverage_error[0]:.0f}"
            lowest, unsound = (
                f"{100 * each.coverage[0].min():.0f}",
                sum(not one[label].sound for one, _ in found),
            )
            rows.append(
                (
                    label,
                    str(len(found)),
                    f"{widths.mean():.2f}",
                    f"{widths.max():.2f}",
                    coverage,
                    lowest,
                    str(unsound),
                )
            )
        names = [name for _, name in methods["plain"]]
        print(Table(case, header, rows))
        print(
            f"First suspect: that set {names.count(FAULTY)} times, none {names.count('')}, of {len(names)}.\n"
        )


def study(session: Session, options: argparse.Namespace) -> None:
    card = load_card(CARD)
    session.use_folder(options.output, card_job("tension study", card, read_data(session, card)))
    source = build(session, "plain", False)
    fit = session.remember("truth", partial(find_fit, source))
    error = linearise(source, Directions.of_fit(source, fit)).test(set_index(source, FAULTY)).offset_error
    faults = {
        "scaled": [Fault(FAULTY, "scale", 1 + 5 * error)],
        "incompatible": [Fault(FAULTY, "scale", 1 + 20 * error)],
    }
    pdfs = Quantities(source, filter(is_pdf, usual_names(source)))
    outcomes: dict[str, dict[str, list[Outcome]]] = {}
    for method in dict.fromkeys(["plain", *options.methods]):
        for case in dict.fromkeys(["compatible", *options.cases]):
            posterior = build(session, method, case == "small")
            predictions = build(session, "plain", case == "small").predictions(fit.values)[0]
            quantities = Quantities(posterior, pdfs.names) if posterior.card.replicas_only else pdfs
            cell = Cell(method, posterior, predictions, faults.get(case, []), quantities)
            shared = session.remember(f"warm-up-{method}-{case}", partial(cell.prepare, fit.values))
            is_main = method in ("plain", "recommended") and case in ("compatible", "scaled")
            count = options.experiments * (2 if is_main else 1)
            with session.phase(f"{method}-{case}", unit="experiments") as map:
                outcomes.setdefault(case, {})[method] = list(
                    map(partial(cell.experiment, shared), range(1, count + 1))
                )
    session.progress.finish()
    print(f"The other sets predict the normalisation of {FAULTY} to {error:.2%}.\n")
    print_tables(outcomes, pdfs(fit.values)[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the folder for checkpoints")
    parser.add_argument(
        "--experiments", type=int, default=100, help="of a method in a case; the main ones get twice"
    )
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--time-limit", type=duration, help="save and exit 75 within this time")
    arguments = parser.parse_args()
    if arguments.experiments < 2:
        parser.error("--experiments must be at least 2")
    try:
        with open_session(arguments.time_limit) as opened:
            study(opened, arguments)
    except Exception as failure:
        sys.exit(report(failure))
