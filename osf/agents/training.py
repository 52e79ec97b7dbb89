"""Trains a DQN with Stable-Baselines3, and keeps a weak, a middling and a strong checkpoint."""

import json
import shlex
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from safetensors.numpy import load_file
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv

from osf.agents.card import AgentCard, Architecture
from osf.agents.formats.native import write_agent
from osf.agents.grading import CHECKPOINT_SEEDS, grade_checkpoints, with_returns
from osf.agents.networks import HIDDEN, build_torso, choose_device, half_precision_weights
from osf.agents.recipes import input_statistics, recipe_for
from osf.errors import UserError
from osf.method.play import random_return
from osf.protocols import AgentSpec, Observation
from osf.simulators.factory import make_simulator
from osf.workers import Progress, no_progress, use_one_thread

CHECKPOINTS = 20
EXPLORATION_STEPS = 80_000
MAX_GAME_STEPS = 6_000


def train(
    env: str,
    out: str | Path,
    *,
    steps: int | None = None,
    seed: int = 0,
    pixels: bool = False,
    episodes: int = 30,
    device: str = "cpu",
    progress: Progress = no_progress,
    env_options: dict[str, Any] | None = None,
) -> dict[str, Path]:
    """Train, and write `weak`, `middling` and `strong` agents to `out`, by grade.

    Each is measured over `episodes` games. Every file in `out/checkpoints` is a usable agent too,
    so an interrupted run leaves something to work with.
    """
    recipe, out = recipe_for(env, pixels, env_options or {}), Path(out)
    total = steps or recipe.steps
    if any(out.rglob("*.safetensors")):
        raise UserError(f"{out} already holds agents. Name another folder with --out.")
    if make_simulator(recipe.spec).ranges:
        raise UserError(
            f"{recipe.spec.env} has continuous actions, and `train` makes only DQNs. Train SAC or "
            "PPO with Stable-Baselines3, and name its zip as the agent."
        )
    (out / "checkpoints").mkdir(parents=True, exist_ok=True)
    use_one_thread()
    torch.set_flush_denormal(True)  # Adam's tiny moments otherwise slow a CPU severalfold.
    command = f"osf-study train --env {recipe.spec.env} --steps {total} --seed {seed}"
    for key, value in recipe.spec.env_options.items():
        command += f" --env-option {shlex.quote(f'{key}={json.dumps(value)}')}"
    card = AgentCard(
        spec=recipe.spec,
        architecture=recipe.architecture,
        command=command + (" --pixels" if pixels else ""),
        seed=seed,
        trained_steps=0,
        returns=[],
        random_return=random_return(recipe.spec, range(episodes)),
    )
    rate = recipe.dqn["learning_rate"]
    model = DQN(
        "MlpPolicy",
        DummyVecEnv([partial(_LifeEnv, recipe.spec)] * recipe.environments),
        **{**recipe.dqn, "learning_rate": lambda left: rate * min(1.0, 0.1 + 1.5 * left)},
        exploration_fraction=min(0.4, EXPLORATION_STEPS / total),
        policy_kwargs={
            "features_extractor_class": _Torso,
            "features_extractor_kwargs": {
                "architecture": recipe.architecture,
                "inputs": input_statistics(recipe, seed),
            },
            "net_arch": [],
            "normalize_images": False,
            "optimizer_kwargs": {"fused": True},
        },
        seed=seed,
        device=choose_device(device),
    )
    keeper = _CheckpointKeeper(out / "checkpoints", card, total, max(1, episodes // 7), progress)
    model.learn(total, keeper)
    graded = {}
    for grade, (source, measured) in grade_checkpoints(keeper.written, episodes, progress).items():
        graded[grade] = out / f"{grade}.safetensors"
        write_agent(graded[grade], measured, load_file(source))
    return graded


class _CheckpointKeeper(BaseCallback):
    def __init__(
        self,
        folder: Path,
        card: AgentCard,
        total: int,
        games: int,
        progress: Progress,
    ) -> None:
        super().__init__()
        self.folder, self.card, self.total, self.games = folder, card, total, games
        self.progress = progress
        self.written: list[Path] = []
        self.label = "Training"

    def _on_step(self) -> bool:
        # Checkpoints are denser early on, where an agent changes fastest.
        if self.num_timesteps >= self.total * ((len(self.written) + 1) / CHECKPOINTS) ** 1.4:
            network: Any = self.model.policy.q_net
            weights = half_precision_weights(network.features_extractor.torso, network.q_net[0])
            card = self.card.model_copy(update={"trained_steps": self.num_timesteps})
            card = with_returns(card, weights, CHECKPOINT_SEEDS, self.games)
            self.written.append(self.folder / f"step-{self.num_timesteps:08}.safetensors")
            write_agent(self.written[-1], card, weights)
            self.label = f"Training (return {card.mean_return:.1f} at step {self.num_timesteps})"
        self.progress(self.label, self.num_timesteps, self.total)
        return True


class _Torso(BaseFeaturesExtractor):
    def __init__(
        self, space: gymnasium.Space[Any], architecture: Architecture, inputs: dict[str, Any]
    ) -> None:
        super().__init__(space, HIDDEN)
        self.torso = build_torso(architecture, inputs)

    def forward(self, observations: torch.Tensor) -> Any:
        if observations.ndim == 4:
            observations = observations.contiguous(memory_format=torch.channels_last)
        return self.torso(observations)


class _LifeEnv(gymnasium.Env[Observation, np.int64]):
    """Our simulator as the learner sees it: each life is an episode, and rewards are clipped."""

    def __init__(self, spec: AgentSpec) -> None:
        self.agent_spec = spec
        self.simulator = make_simulator(spec)
        self.observation = self.simulator.reset(0)
        low, high = (-np.inf, np.inf) if spec.observation == "vector" else (0, 255)
        self.observation_space = gymnasium.spaces.Box(
            low, high, self.observation.shape, self.observation.dtype.type
        )
        self.action_space = gymnasium.spaces.Discrete(len(self.simulator.action_names))
        self.needs_new_game, self.steps = True, 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, Any]:
        super().reset(seed=seed)
        if self.needs_new_game:
            self.observation = self.simulator.reset(int(self.np_random.integers(2**40, 2**41)))
            self.steps = 0
        return self.observation, {}

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        step = self.simulator.step(int(action))
        self.observation, self.steps = step.observation, self.steps + 1
        # Running out of time is no outcome of the state, so the learner must see past it.
        timed_out = step.timed_out or self.steps >= MAX_GAME_STEPS
        self.needs_new_game = step.game_over or timed_out
        reward = self.agent_spec.learned_reward(step.reward)
        return step.observation, reward, step.episode_end and not timed_out, timed_out, {}
