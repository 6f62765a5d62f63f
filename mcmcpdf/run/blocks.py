"""A worker's task in sampling: take one block of chains to a number of draws, saving as it goes."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.sampling import SEGMENT_DRAWS, Draws, Tuning, sample_segment
from mcmcpdf.run.pool import link
from mcmcpdf.store.chains import Piece, parameter_column, save_piece, stat_column
from mcmcpdf.store.files import read_arrays
from mcmcpdf.store.journal import seconds_between_saves

_PIECE_BYTES = 64e6


@dataclass(frozen=True)
class Block:
    """`saved` are its checkpoints so far, in order. Random streams follow from `index` and the segment."""

    index: int
    saved: list[Piece]


def advance_block(
    posterior: Posterior, tuning: Tuning, checkpoints: Path, draws: int, block: Block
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
    tuning: Tuning,
    checkpoints: Path,
    block: int,
    start: int,
    end: int,
    last: Array | None,
) -> tuple[Piece, dict[str, Array]]:
    """Timing decides where a checkpoint ends, but not what the segments hold."""
    sampler = posterior.card.sampler
    chains = range(block * sampler.block_size, (block + 1) * sampler.block_size)
    wanted_chains = min(chains.stop, sampler.chains) - chains.start
    deadline = time.monotonic() + seconds_between_saves()
    segments: list[Draws] = []
    for position in range(start, end, SEGMENT_DRAWS):
        segments.append(sample_segment(posterior, tuning, block, position // SEGMENT_DRAWS, last))
        last = segments[-1].theta[:, -1].copy()
        link.report(wanted_chains * min(SEGMENT_DRAWS, end - position))
        full = len(segments) * segments[0].theta.nbytes > _PIECE_BYTES
        if full or time.monotonic() > deadline or link.stopping():
            break
    columns = [_columns(posterior, segment) for segment in segments]
    joined = {name: np.concatenate([each[name] for each in columns], axis=1) for name in columns[0]}
    draws = range(start, start + len(segments) * SEGMENT_DRAWS)
    return save_piece(checkpoints, chains, draws, joined), joined


def _columns(posterior: Posterior, draws: Draws) -> dict[str, Array]:
    stats = {
        "lp": draws.log_density,
        "chi2": draws.chi2,
        "accepted": draws.accepted,
        "diverging": draws.divergent,
    }
    parameters = {parameter_column(name): draws.theta[..., at] for at, name in enumerate(posterior.names)}
    return parameters | {stat_column(name): values for name, values in stats.items()}
