"""The master's side of sampling: to the card's number of draws, or in rounds until the checks pass."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import partial

from mcmcpdf.errors import InputError
from mcmcpdf.fitting.chains import SEGMENT_DRAWS, Sampler
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.run.blocks import Block, advance_block
from mcmcpdf.run.collector import check_chains
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.run.resources import require_room_for_card
from mcmcpdf.run.rounds import FIRST_DRAWS, next_draws, stalled
from mcmcpdf.store.chains import ChainTable, draws_saved, saved_pieces
from mcmcpdf.store.folder import Folder
from mcmcpdf.store.result import Checks


@dataclass(frozen=True)
class Sampling:
    """A target ESS takes the place of the card's `draws`. `least` is what an earlier result holds."""

    session: Session
    folder: Folder
    posterior: Posterior
    fit: Fit
    tuning: Sampler
    target_ess: float | None
    least: int

    def run(self) -> tuple[ChainTable, Checks]:
        self._mention_idle_workers()
        fixed = self.posterior.card.sampler.draws
        if fixed and not self.target_ess:
            if fixed < self.least:
                self.session.progress.say(f"note: keeping the {self.least:,} draws of the earlier result")
            return self._round(max(fixed, self.least))
        draws, history = FIRST_DRAWS, []
        while True:
            chains, checks = self._round(draws)
            history.append((draws, checks.verdict.draws_needed))
            if checks.verdict.draws_needed is None:
                break
            if stalled(history):
                checks = _remarked(checks, f"Gave up at {draws:,} draws: the checks had stopped improving.")
                break
            draws = SEGMENT_DRAWS * math.ceil(next_draws(*history[-1]) / SEGMENT_DRAWS)
            try:
                require_room_for_card(self.folder.path, self.posterior.card, draws)
            except InputError as obstacle:
                checks = _remarked(checks, f"Gave up at {chains.draws:,} draws: {obstacle}")
                break
        return (chains, checks) if chains.draws >= self.least else self._round(self.least)

    def _round(self, draws: int) -> tuple[ChainTable, Checks]:
        chains = self._sample(draws)
        check = partial(check_chains, chains, self.fit, self.target_ess)
        key = f"checks-{len(chains.chains)}-{draws}-{self.target_ess}"
        return chains, self.session.remember("checks", check, key=key, saved=False)

    def _sample(self, draws: int) -> ChainTable:
        sampler, saved = self.posterior.card.sampler, saved_pieces(self.folder.checkpoints)
        firsts = range(0, sampler.chains, sampler.block_size)
        blocks = [Block(index, saved.get(first, [])) for index, first in enumerate(firsts)]
        advance = partial(advance_block, self.posterior, self.tuning, self.folder.checkpoints, draws)
        with self.session.phase("sampling", saved=False, unit="draws", total=sampler.chains * draws) as map:
            self.session.progress.skip(draws_saved(saved, sampler.chains, draws))
            pieces = tuple(itertools.chain.from_iterable(map(advance, blocks)))
        return ChainTable(tuple(self.posterior.names), pieces, range(sampler.chains), draws)

    def _mention_idle_workers(self) -> None:
        sampler, workers = self.posterior.card.sampler, self.session.pool.size
        blocks = math.ceil(sampler.chains / sampler.block_size)
        if blocks < workers:
            remedy = f"sampler.chains: {workers * sampler.block_size}"
            if sampler.chains >= workers:
                remedy = f"sampler.block_size: {sampler.chains // workers}, or {remedy},"
            else:
                remedy += f" with this sampler.block_size ({sampler.block_size})"
            self.session.progress.say(
                f"note: only {blocks} of the {workers} workers have a block of chains to sample. "
                f"{remedy} would fill them all."
            )


def _remarked(checks: Checks, message: str) -> Checks:
    return replace(checks, verdict=replace(checks.verdict, messages=(*checks.verdict.messages, message)))
