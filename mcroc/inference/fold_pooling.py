"""The folds of one repeat as one curve, so that a band needs only one pair of phantoms for them all."""

import numpy as np

from mcroc.binary.sweep import Sweep
from mcroc.results import Floats, Integers

_PIECES_OF_A_CURVE = 48  # a tie is cut until its steps are no longer than this share of the ranks


def pool_folds(folds: list[tuple[Sweep, float]], *, on_ranks: bool) -> Sweep:
    """Each fold is weighted to its share, on both sides.

    For a vertical average its scores become ranks in one common class mix, which removes differences of scale
    and of prevalence between folds.
    """
    if len(folds) == 1:
        return folds[0][0]
    positives, negatives = sum(sweep.tp[-1] for sweep, _ in folds), sum(sweep.fp[-1] for sweep, _ in folds)
    columns = []
    for sweep, share in folds:
        weights = share * sweep.weights / sweep.side_totals
        if on_ranks:
            entries, ranks, portions = _spread_ranks(sweep, positives / (positives + negatives))
            columns.append((sweep.rows[entries], -ranks, sweep.positive[entries], weights[entries] * portions))
        else:
            columns.append((sweep.rows, sweep.scores, sweep.positive, weights))
    rows, scores, positive, weights = (np.concatenate(column) for column in zip(*columns, strict=True))
    return Sweep.sort(rows, scores, positive, weights)


def _spread_ranks(sweep: Sweep, prevalence: float) -> tuple[Integers, Floats, Floats]:
    """Pieces of the sweep's entries: which entry, its rank from the top in [0, 1], and its portion of the entry.

    Both sides of a tie are spread evenly over the ranks that it spans. At its middle rank, the ties of different
    folds would sort themselves by how many positives they hold, and the pooled curve would bulge upward.
    """
    fpr, tpr = sweep.rates
    above, sizes = prevalence * tpr + (1 - prevalence) * fpr, np.diff(sweep.ends)
    tie = np.repeat(np.arange(len(sizes)), sizes)
    side_of_tie = 2 * tie + sweep.positive
    spans, counts = np.diff(above)[tie], np.bincount(side_of_tie)[side_of_tie]
    n_pieces = np.where(sizes[tie] > 1, np.ceil(spans * _PIECES_OF_A_CURVE / counts), 1).astype(np.int64).clip(min=1)
    # Each entry's share of its side of the tie, and the share before it.
    order = np.lexsort((sweep.rows, side_of_tie))
    shares = sweep.weights / np.bincount(side_of_tie, sweep.weights)[side_of_tie]
    before = np.empty(len(order))
    before[order] = np.cumsum(shares[order]) - shares[order]
    before -= (np.cumsum(np.bincount(side_of_tie) > 0) - 1)[side_of_tie]
    entries = np.repeat(np.arange(len(order)), n_pieces)
    piece = np.arange(len(entries)) - (np.cumsum(n_pieces) - n_pieces)[entries]
    along = (piece + (before + shares / 2)[entries]) / n_pieces[entries]
    # Rounded, so that equal ranks tie across folds.
    return entries, np.round(above[tie[entries]] + spans[entries] * along, 9), 1 / n_pieces[entries]
