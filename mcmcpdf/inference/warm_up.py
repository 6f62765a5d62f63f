"""Warm-up: rounds of chains that learn the map, the force, the step size and the trajectory length."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.inference.chains import Tuning, disperse
from mcmcpdf.inference.kernels import Approximation, Chart, initial_state, transition
from mcmcpdf.inference.straighten import fit_transport, linear
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport import Transport
from mcmcpdf.records import record

OPT = dict(blocks=2, chains=64, rounds=(12, 16, 24, 40), accept=0.92, length=1.9, max_steps=40, verbose=True)


@record
class Exploration:
    theta: Array  # (iterations, n, d)
    step: float
    acceptance: float
    guide_error: float


def _explore(
    target: Target, chart: Chart, length: float, iterations: int, task: tuple[Array, np.random.SeedSequence]
) -> Exploration:
    theta, generator = task[0], np.random.default_rng(task[1])
    guide, step = chart.guide(target), chart.step
    history, steps, acceptances, errors = [], [], [], []
    with np.errstate(all="ignore"):
        state = initial_state(chart, guide, theta, target.log_density(theta))
        mismatch = state.log_density - guide.log_density(theta)
        for iteration in range(iterations):
            chart = replace(chart, step=step, steps=min(int(np.ceil(length / step)), OPT["max_steps"]))
            state, accepted, _, proposal, log_ratio = transition(chart, target, guide, state, generator)
            proposed_mismatch = proposal.log_density - guide.log_density(proposal.theta.T)
            change = proposed_mismatch - mismatch
            mismatch = np.where(accepted, proposed_mismatch, mismatch)
            guided = np.nan_to_num(np.exp(np.minimum(log_ratio - change, 0))).mean()
            step = min(
                step * np.exp(np.clip(4 * (guided - OPT["accept"]) / (1 + iteration / 8), -0.7, 0.3)),
                length / 2,
            )
            history.append(state.theta.T)
            steps.append(step)
            acceptances.append(accepted.mean())
            errors.append(np.nanmedian(np.abs(change)))
    half = iterations // 2
    return Exploration(
        np.array(history),
        float(np.exp(np.log(steps[half:]).mean())),
        float(np.mean(acceptances[half:])),
        float(np.mean(errors[half:])),
    )


def warm_up(
    target, mode, covariance, lower, upper, approximate, seed: np.random.SeedSequence, map: Map = map
) -> Tuning:
    import time

    generator = np.random.default_rng(seed)
    size = len(mode)
    spread = np.sqrt(np.diag(covariance))
    centre = np.clip(mode, lower + 1e-3 * spread, upper - 1e-3 * spread)
    transport = Transport((linear(centre, np.linalg.cholesky(covariance)),))
    theta = disperse(target, transport, generator.standard_normal((size, OPT["blocks"] * OPT["chains"])))
    draws, step, length = theta, 0.2, OPT["length"]
    for index, iterations in enumerate(OPT["rounds"]):
        t0 = time.time()
        with np.errstate(all="ignore"):
            wide = transport.forward(
                generator.standard_normal((size, 500)) * np.geomspace(0.3 if index == 0 else 1.2, 2, 500)
            )[0]
        force = approximate(np.vstack([draws[:: max(1, len(draws) // 700)], wide]))
        t1 = time.time()
        chart = Chart(transport, force, step, 1)
        tasks = list(zip(np.split(theta, OPT["blocks"]), seed.spawn(OPT["blocks"]), strict=True))
        results = list(map(partial(_explore, target, chart, length, iterations), tasks))
        t2 = time.time()
        history = np.concatenate([result.theta for result in results], axis=1)
        step = float(np.exp(np.mean([np.log(result.step) for result in results])))
        theta = history[-1]
        draws = history[iterations // 4 :].reshape(-1, size)
        z = transport.inverse(draws)
        kl = np.var(
            target.log_density(draws[::5]) + transport.forward(z[:, ::5])[1] + (z[:, ::5] ** 2).sum(0) / 2
        )
        if index < len(OPT["rounds"]) - 1:
            transport = fit_transport(draws, lower, upper)
        if OPT["verbose"]:
            print(
                index,
                f"step {step:.3f} acc {results[0].acceptance:.2f} guide {results[0].guide_error:.3f} var {kl:.2f}",
                force and force.matrix.shape,
                f"t {t1 - t0:.2f} {t2 - t1:.2f} {time.time() - t2:.2f}",
            )
    steps = min(int(np.ceil(length / step)), OPT["max_steps"])
    return Tuning((replace(chart, step=min(step, length / steps), steps=steps),))
