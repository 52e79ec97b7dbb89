"""Appendix A's desiderata as measurements of one explanation, and a test by real returns."""

from dataclasses import dataclass

import numpy as np

from osf.method.episode import Episode
from osf.method.lockstep import Rollout
from osf.method.search import Hold, StoppingRule, find_osf
from osf.protocols import Simulator


@dataclass(frozen=True)
class Desiderata:
    valid: bool
    """Whether every gap up to the OSF state is below δ."""
    distance: float
    """The Euclidean distance between the observations of the query and the OSF state."""
    temporal_distance: int
    sparsity: float
    """The share of the observation's features that did not change."""
    robustness: int | None
    """The steps by which the OSF moment moves when the query moves one step on."""
    boundary_slack: float | None
    """δ minus the gap at the OSF state. None where no boundary was reached."""
    fidelity: float | None
    """The share of held steps that the policy would have taken too."""
    original_return: float
    handback_return: float
    """The real score from the query on, when the policy takes over again at the OSF state."""


def measure(
    episode: Episode,
    query: int,
    rule: StoppingRule,
    hold: Hold,
    horizon: int,
    world: Simulator,
) -> Rollout[Desiderata]:
    """Measure one hold. Returns count `horizon` steps from the query, or up to the game's end."""
    robustness = None
    if query + 1 < len(episode) and not episode.ends[query]:
        neighbour = yield from find_osf(episode, query + 1, rule, world)
        robustness = abs(1 + neighbour.steps - hold.steps)
    game = yield from episode.resume(world, query)
    change = hold.osf_observation.astype(float) - game.observation
    if not episode.game_over:
        horizon = min(horizon, len(episode) - query)
    handback_return = 0.0
    for elapsed in range(horizon):
        step = yield from game.step(hold.action) if elapsed < hold.steps else game.play()
        handback_return += step.reward
        if step.game_over:
            break
    gaps = (hold.reward_aware_gaps if rule.reward_aware else hold.gaps)[: hold.steps]
    return Desiderata(
        valid=all(gap < rule.delta for gap in gaps),
        distance=float(np.linalg.norm(change)),
        temporal_distance=hold.steps,
        sparsity=float(np.mean(change == 0)),
        robustness=robustness,
        boundary_slack=rule.delta - [0.0, *gaps][-1] if hold.stopped_by == "gap" else None,
        fidelity=hold.greedy[: hold.steps].count(hold.choice) / hold.steps if hold.steps else None,
        original_return=float(episode.rewards[query : query + horizon].sum()),
        handback_return=handback_return,
    )
