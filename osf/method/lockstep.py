"""Runs several rollouts side by side, so that the network sees their states as one batch.

A rollout is a generator. Where it needs the agent it writes `decision = yield situation`, and so
it reads like a plain loop.
"""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from osf.method.decisions import Decision, Situation, decider_for, initial_memory
from osf.protocols import Agent
from osf.simulators.factory import borrowed_simulators

Result = TypeVar("Result")
Rollout = Generator[Situation, Decision, Result]
PIXEL_LANES = 16
_LANES = {"pixels": PIXEL_LANES, "ram": 4, "vector": 1}


def lanes_for(agent: Agent) -> int:
    """How many rollouts run side by side. Convolutions gain most, and each costs a simulator."""
    # A memory is worked out again where it is needed, and other batches would give other bits.
    return _LANES[agent.spec.observation] if initial_memory(agent) is None else 1


def lockstep(
    agent: Agent, jobs: Sequence[Callable[..., Rollout[Result]]], simulators_each: int = 1
) -> list[Result]:
    """Call each job with simulators of its own, and give the rollouts' results in order.

    The batches depend on the jobs alone, so the same jobs give the same bits.
    """
    if not jobs:
        return []
    results: dict[int, Result] = {}
    waiting = iter(enumerate(jobs))
    lane_count = min(lanes_for(agent), len(jobs))

    def lane(simulators: Sequence[object]) -> Rollout[None]:
        for index, job in waiting:
            results[index] = yield from job(*simulators)

    with borrowed_simulators(agent.spec, lane_count * simulators_each) as simulators:
        lanes = [lane(simulators[start::lane_count]) for start in range(lane_count)]
        asking = {rollout: asked for rollout in lanes if (asked := next(rollout, None)) is not None}
        decide = decider_for(agent, simulators[0])
        while asking:
            for rollout, decision in zip(list(asking), decide(list(asking.values())), strict=True):
                try:
                    asking[rollout] = rollout.send(decision)
                except StopIteration:
                    del asking[rollout]
    return [results[index] for index in range(len(jobs))]
