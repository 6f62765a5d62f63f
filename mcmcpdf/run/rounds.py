"""How long each round of an open-ended run is, and when to give up. Only the checks decide, never a clock."""

from collections.abc import Sequence

FIRST_DRAWS = 200
_GROWTH = (1.25, 4.0)  # The least keeps the cost of all rounds' checks proportional to the last one's.
_PATIENCE_DRAWS = 3000
_IMPROVEMENT = 0.75


def next_draws(draws: int, needed: int) -> float:
    least, most = _GROWTH
    return min(max(needed, least * draws), most * draws)


def stalled(history: Sequence[tuple[int, int]]) -> bool:
    """Whether quadrupling the draws failed to close the gap. `history` has each round's (draws, needed).

    Chains that mix make needed / draws fall as 1 / draws. With an improper posterior it stays as it is.
    """
    latest = history[-1][0]
    before = [needed / draws for draws, needed in history if 4 * draws <= latest]
    since = [needed / draws for draws, needed in history if 4 * draws > latest]
    return latest >= _PATIENCE_DRAWS and bool(before) and min(since) > _IMPROVEMENT * before[-1]
