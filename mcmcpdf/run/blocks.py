"""A worker's task in sampling: take one block of chains to a number of draws, saving as it goes."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.fitting.chains import SEGMENT_DRAWS, Draws, WarmedUp, sample_segment
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.run.parallel.pool import link
from mcmcpdf.store.chains import Piece, parameter_column, save_piece, stat_column
from mcmcpdf.store.files import read_arrays
from mcmcpdf.store.journal import seconds_between_saves

_PIECE_BYTES = 16e6


@dataclass(frozen=True)
class Block:
    """`saved` are its checkpoints so far, in order. Random streams follow from `index` and the segment."""

    index: int
    saved: list[Piece]


def advance_block(
    posterior: Posterior, tuning: WarmedUp, checkpoints: Path, draws: int, block: Block
) -> list[Piece]:
    """Sound checkpoints that cover the block's first `draws` draws. Gaps and damage are sampled again."""
    saved, pieces, position = list(block.saved), [], 0
    last: Array | None = None
    while position < draws:
        if saved and saved[0].draws.start <= position:
            piece = saved.pop(0)
            if piece.draws.stop <= position:
                continue
            if (columns := read_arrays(piece.path)) is None:
                piece.path.unlink(missing_ok=True)
                continue
        else:
            end = min(saved[0].draws.start, draws) if saved else draws
            piece, columns = _sample_piece(posterior, tuning, checkpoints, block.index, position, end, last)
        pieces.append(piece)
        position = piece.draws.stop
        last = np.stack([columns[parameter_column(name)][:, -1] for name in posterior.names], axis=-1)
        link.raise_if_stopping()
    return pieces


def _sample_piece(
    posterior: Posterior,
    tuning: WarmedUp,
    checkpoints: Path,
    block: int,
    start: int,
    end: int,
    last: Array | None,
) -> tuple[Piece, dict[str, Array]]:
    """Each save replaces the one before by a longer file, so that files are few however often it saves."""
    sampler = posterior.card.sampler
    chains = range(block * sampler.block_size, (block + 1) * sampler.block_size)
    wanted_chains = min(chains.stop, sampler.chains) - chains.start
    segments: list[dict[str, Array]] = []
    position, earlier = start, None
    next_save = time.monotonic() + seconds_between_saves()
    while True:
        draws = sample_segment(posterior, tuning, block, position // SEGMENT_DRAWS, last)
        segments.append(_columns(posterior, draws))
        last = draws.theta[:, -1].copy()
        link.report(wanted_chains * min(SEGMENT_DRAWS, end - position))
        position += SEGMENT_DRAWS
        complete = position >= end or len(segments) * draws.theta.nbytes > _PIECE_BYTES or link.stopping()
        if complete or time.monotonic() > next_save:
            columns = {name: np.hstack([each[name] for each in segments]) for name in segments[0]}
            piece = save_piece(checkpoints, chains, range(start, position), columns)
            if earlier:
                earlier.path.unlink(missing_ok=True)
            if complete:
                return piece, columns
            earlier, next_save = piece, time.monotonic() + seconds_between_saves()


def _columns(posterior: Posterior, draws: Draws) -> dict[str, Array]:
    stats = {
        "lp": draws.log_density,
        "chi2": draws.chi2,
        "accepted": draws.accepted,
        "diverging": draws.divergent,
    }
    parameters = {parameter_column(name): draws.theta[..., at] for at, name in enumerate(posterior.names)}
    return parameters | {stat_column(name): values for name, values in stats.items()}
