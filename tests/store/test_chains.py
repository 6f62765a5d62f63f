import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.store.chains import ChainTable, draws_saved, save_piece, saved_pieces, unbroken


@given(
    block_size=st.integers(1, 4),
    chains=st.integers(1, 9),
    draws=st.integers(1, 20),
    breaks=st.sets(st.integers(1, 19), max_size=3),
)
def test_a_table_does_not_depend_on_where_its_pieces_end(tmp_path_factory, block_size, chains, draws, breaks):
    folder = tmp_path_factory.mktemp("checkpoints")
    values = np.random.default_rng(0).random((12, 20))
    for first, (start, end) in itertools.product(
        range(0, chains, block_size), itertools.pairwise([0, *sorted(breaks), 20])
    ):
        columns = {"posterior/a": values[first : first + block_size, start:end]}
        save_piece(folder, range(first, first + block_size), range(start, end), columns)
    blocks = saved_pieces(folder)
    table = ChainTable(("a",), tuple(itertools.chain(*blocks.values())), range(chains), draws)
    np.testing.assert_array_equal(table.read("posterior/a"), values[:chains, :draws])
    by_block = np.concatenate([block.read("posterior/a") for block in table.blocks()])
    np.testing.assert_array_equal(by_block, values[:chains, :draws])
    assert draws_saved(blocks, chains, draws) == chains * draws


def test_draws_after_a_gap_do_not_count_and_overlaps_count_once(tmp_path):
    for start, end in ((0, 50), (0, 100), (50, 150), (200, 250)):
        save_piece(tmp_path, range(4), range(start, end), {})
    assert unbroken(saved_pieces(tmp_path)[0])[1] == 150
