"""Pools of episodes. Each stimulus set has one for each purpose and agent, so none is shared."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from osf.protocols import Agent
from stimuli.cache import key_of

if TYPE_CHECKING:  # Tasks import this file, also on a host.
    from osf.agents.card import AgentCard
    from stimuli.record.probing import ProbedEpisode


@dataclass(frozen=True, eq=False)
class Player:
    """An agent as the study shows it: the computer player of participants' pages."""

    name: str
    agent: Agent
    sha256: str
    answers: list[str]
    """The answer that each of its actions counts as."""
    card: "AgentCard | None"
    is_main: bool
    """Whether it is `stimuli.agent`."""
    has_values: bool = True

    @property
    def key(self) -> str:
        return key_of(self.sha256, self.agent.spec)


class Purpose(IntEnum):
    """What a pool's episodes are for. The name goes into items' ids, and the value into seeds."""

    TEACH = 0
    TEST = 1
    CHOICE = 2
    FEEDBACK = 3
    """Trials whose states are explained after the answer."""
    HOLD = 4
    """Trials about holds, which take longer to probe."""


class Pool(NamedTuple):
    set_number: int
    purpose: Purpose
    player: Player


def episode_seed(study_seed: int, pool: Pool, number: int) -> int:
    seeds = np.random.SeedSequence([study_seed, pool.set_number, pool.purpose, number])
    return int(seeds.generate_state(1)[0])


@dataclass(frozen=True, eq=False)
class Recording:
    """One episode of a pool."""

    pool: Pool
    number: int
    probe: "ProbedEpisode"
    key: str = ""
    """The cache's key of its probe."""
    looked_at: dict[tuple[object, ...], Any] = field(default_factory=dict)
    """What surveys and `select.visibility` have found so far."""
