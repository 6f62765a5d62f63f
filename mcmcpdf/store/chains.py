"""Chains that lie in many files, read one quantity at a time."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.store.files import write_arrays

FOLDER = "chains"
STATS = {"lp": float, "chi2": float, "accepted": bool, "diverging": bool}

_FILE_NAME = re.compile(r"(\d+)-(\d+)_(\d+)-(\d+)\.npz")


def parameter_column(name: str) -> str:
    """Where a parameter's draws lie, in a checkpoint and in result.h5."""
    return f"posterior/{name}"


def stat_column(name: str) -> str:
    """Where one of STATS lies, in a checkpoint and in result.h5."""
    return f"sample_stats/{name}"


@dataclass(frozen=True)
class Piece:
    """A checkpoint: some consecutive draws of one block's chains, with an array per column."""

    path: Path
    chains: range
    draws: range

    def read(self, columns: Sequence[str]) -> list[Array]:
        """Each column, (chain, draw). Opening the file costs as much as it has columns, so ask at once."""
        with np.load(self.path) as arrays:
            return [arrays[column] for column in columns]

    def parameter_names(self) -> tuple[str, ...]:
        prefix = parameter_column("")
        with np.load(self.path) as arrays:
            return tuple(column.removeprefix(prefix) for column in arrays if column.startswith(prefix))


def save_piece(checkpoints: Path, chains: range, draws: range, columns: Mapping[str, Array]) -> Piece:
    """Write a checkpoint, whose name says which draws of which chains it holds."""
    path = checkpoints / FOLDER / f"{chains.start}-{chains.stop}_{draws.start}-{draws.stop}.npz"
    write_arrays(path, columns)
    return Piece(path, chains, draws)


def saved_pieces(checkpoints: Path) -> dict[int, list[Piece]]:
    """Each block's checkpoints in order, by the block's first chain. No file is opened."""
    blocks: dict[int, list[Piece]] = {}
    for path in (checkpoints / FOLDER).glob("*.npz"):
        if match := _FILE_NAME.fullmatch(path.name):
            first_chain, end_chain, first_draw, end_draw = map(int, match.groups())
            piece = Piece(path, range(first_chain, end_chain), range(first_draw, end_draw))
            blocks.setdefault(first_chain, []).append(piece)
    for pieces in blocks.values():
        pieces.sort(key=lambda piece: (piece.draws.start, -piece.draws.stop))
    return dict(sorted(blocks.items()))


def unbroken(pieces: Sequence[Piece]) -> tuple[list[Piece], int]:
    """Those of a block's ordered pieces that follow on from its first draw, and the draw where they end."""
    kept, end = [], 0
    for piece in pieces:
        if piece.draws.start <= end < piece.draws.stop:
            kept.append(piece)
            end = piece.draws.stop
    return kept, end


def draws_saved(blocks: Mapping[int, Sequence[Piece]], chains: int, most: float = np.inf) -> int:
    """The saved draws of the first `chains` chains, counting at most `most` in each."""
    return sum(
        len(pieces[0].chains[: max(chains - first, 0)]) * int(min(unbroken(pieces)[1], most))
        for first, pieces in blocks.items()
    )


@dataclass(frozen=True)
class ChainTable:
    """The first `draws` draws of `chains`. The pieces, in order of chain and draw, cover at least those."""

    names: tuple[str, ...]
    pieces: tuple[Piece, ...]
    chains: range
    draws: int

    @property
    def columns(self) -> dict[str, type]:
        parameters: dict[str, type] = {parameter_column(name): float for name in self.names}
        return parameters | {stat_column(name): kind for name, kind in STATS.items()}

    def read(self, column: str) -> Array:
        """One column, (chain, draw)."""
        return self.read_columns([column])[0]

    def read_columns(self, columns: Sequence[str]) -> list[Array]:
        """Several columns, for which each piece is opened once."""
        kinds = self.columns
        found: list[Array] = [np.empty((len(self.chains), self.draws), kinds[column]) for column in columns]
        for place, piece in self._places():
            for values, part in zip(found, piece.read(columns), strict=True):
                rows, length = values[place].shape
                values[place] = part[:rows, :length]
        return found

    def thetas(self) -> Iterator[tuple[tuple[slice, slice], Array]]:
        """Piece by piece: its place in a (chain, draw) array, and the parameters there."""
        for (rows, draws), piece in self._places():
            theta = np.stack(piece.read([parameter_column(name) for name in self.names]), axis=-1)
            yield (rows, draws), theta[: rows.stop - rows.start, : draws.stop - draws.start]

    def first_chains(self, count: int) -> "ChainTable":
        return replace(self, chains=self.chains[:count])

    def blocks(self) -> list["ChainTable"]:
        return [
            replace(
                self, pieces=tuple(pieces), chains=range(chains.start, min(chains.stop, self.chains.stop))
            )
            for chains, pieces in itertools.groupby(self.pieces, lambda piece: piece.chains)
        ]

    def _places(self) -> Iterator[tuple[tuple[slice, slice], Piece]]:
        offset = self.chains.start
        for piece in self.pieces:
            rows = slice(piece.chains.start - offset, min(piece.chains.stop, self.chains.stop) - offset)
            draws = slice(piece.draws.start, min(piece.draws.stop, self.draws))
            if rows.start < rows.stop and draws.start < draws.stop:
                yield (rows, draws), piece
