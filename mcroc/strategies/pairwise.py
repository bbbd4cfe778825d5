"""Each ordered pair of classes: A(i|j) ranks the rows of i and j by column i, not renormalised."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from mcroc.strategies.protocol import Problem, Reduction
from mcroc.strategies.registry import register


@register("pairwise")
@dataclass(frozen=True)
class Pairwise(Reduction):
    """The K(K-1) values A(i|j), each weighted by the prevalence of its two classes."""

    title = "weighted pairwise AUC"

    def problems(self, labels: Sequence[str]) -> Iterator[Problem]:
        for i, j in permutations(range(len(labels)), 2):
            yield Problem((i,), (j,), score=i, prevalence=(min(i, j), max(i, j)))
