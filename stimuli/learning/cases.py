"""Questions with their answers, as a learner gets them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stimuli.learning.quantities import Quantities


class Example(NamedTuple):
    quantities: Quantities
    answer: str


@dataclass(frozen=True)
class Examples:
    """A table of examples, each with a weight."""

    quantities: NDArray[np.float64]
    answers: NDArray[np.str_]
    weights: NDArray[np.float64]

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        quantities = np.array([example.quantities for example in examples])
        answers = np.array([example.answer for example in examples], str)
        return cls(quantities, answers, np.ones(len(examples)))

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, rows: NDArray[Any]) -> "Examples":
        return Examples(self.quantities[rows], self.answers[rows], self.weights[rows])

    @property
    def balanced_weights(self) -> NDArray[np.float64]:
        """The weights, scaled to a sum of 1 in which every answer has an equal share."""
        names, kinds = np.unique(self.answers, return_inverse=True)
        return np.asarray(self.weights / np.bincount(kinds, self.weights)[kinds] / len(names))

    def score(self, given: NDArray[np.str_]) -> float:
        """The share of right answers, if every answer were right equally often, as in trials."""
        return float(self.balanced_weights @ (given == self.answers))
