"""A study's settings made concrete: loaded agents, and seconds turned into steps."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from osf.agents.card import read_card
from osf.agents.formats import native
from osf.agents.loaded import with_spec
from osf.agents.loading import load_agent
from osf.agents.sources import agent_file
from osf.errors import UserError, suggest
from osf.games import Game, describe_game, fit_game
from osf.method.abilities import has_values
from osf.plugins import is_plugin
from osf.protocols import Simulator
from osf.simulators.factory import borrowed_simulators, is_stochastic, random_play
from osf.workers import use_one_thread
from stimuli.record.fitting import fit_settings
from stimuli.record.pace import Pace
from stimuli.record.pools import Player
from stimuli.settings import SettingError, StimuliSettings
from stimuli.settings.inputs import Inputs, blame, read_inputs
from stimuli.settings.planning import agent_keys
from stimuli.settings.public_names import public_names, with_public_names

PATIENT_STEPS = 300
"""How long to wait for a picture to change, as some games open with a still tune."""


@dataclass(frozen=True, eq=False)
class Setup:
    settings: StimuliSettings
    """The settings with fitted defaults. Here and below, files have public names."""
    as_written: StimuliSettings
    inputs: Inputs
    game: Game
    pace: Pace
    stochastic: bool
    players: dict[str, Player]

    @property
    def explained(self) -> Player:
        return self.players[self.settings.agent]

    @property
    def rollouts(self) -> int:
        """The futures to look at from each query state."""
        return self.settings.rollouts if self.stochastic else 1


def load_setup(given: StimuliSettings, folder: Path) -> Setup:
    inputs, settings = read_inputs(given, folder), with_public_names(given)
    game, players = describe_game(inputs.env, settings.game_info), {}
    for reference, key in agent_keys(given).items():
        with blame(*key):
            player = _load_player(reference, given, inputs, game, folder)
        players[player.name] = player
    _check_distinct([players[name] for name in settings.agents])
    agent, fitted = players[settings.agent].agent, settings
    with borrowed_simulators(agent.spec, 1) as [world], blame("game"):
        game = fit_game(world, inputs.env, settings.game_info)
        _check_pictures(world, inputs.env)
        height, width = world.frame().shape[:2]
    for left, top, right, bottom in game.mask or ():
        if not (left < right <= width and top < bottom <= height):
            raise SettingError(
                ("game_info", "mask"),
                f"[{left}, {top}, {right}, {bottom}] is no [left, top, right, bottom] box on a "
                f"screen {width} wide and {height} high.",
            )
    _check_answers(settings.game_info, players[settings.agent].answers, game)
    stochastic = is_stochastic(agent.spec)
    if game.fit_defaults:
        use_one_thread()
        fitted = fit_settings(settings, agent, game.steps_per_second(world), stochastic)
    pace = Pace.of(fitted.clips, game, world)
    return Setup(fitted, settings, inputs, game, pace, stochastic, players)


def _check_distinct(players: list[Player]) -> None:
    for one, other in combinations(players, 2):
        if one.key == other.key:
            problem = f"'{one.name}' and '{other.name}' are the same agent. Name each agent once."
            raise SettingError(("agents",), problem)


def _check_answers(own: Game, answers: list[str], game: Game) -> None:
    known = list(dict.fromkeys([*game.groups, *answers]))
    named = {
        "signs": list(own.signs),
        "one_off": own.one_off,
        "idle": [own.idle] if own.idle else [],
    }
    for key, names in named.items():
        for name in (name for name in names if name not in known):
            problem = f"The game has no answer '{name}'. {suggest(name, known)}"
            raise SettingError(("game_info", key), problem)
    if game.signs_are_movements and not (game.signs and game.player_sprite):
        problem = "Following the player's movements takes signs and a player_sprite."
        raise SettingError(("game_info", "signs_are_movements"), problem)


def _check_pictures(world: Simulator, env: str) -> None:
    world.reset(0)
    first = world.frame()
    for action in random_play(world, 0, PATIENT_STEPS):
        step, pictures = world.film(action)
        if any(np.ptp(shown, axis=(0, 1)).any() and (shown != first).any() for shown in pictures):
            return
        if step.game_over:
            world.reset(0)
    fault = "never change" if np.ptp(first, axis=(0, 1)).any() else "are blank"
    raise UserError(
        f"The pictures of {env} {fault}, so nobody could follow its clips. With "
        "render_mode='rgb_array', its render() must draw the present state."
    )


def _load_player(
    reference: str, settings: StimuliSettings, inputs: Inputs, game: Game, folder: Path
) -> Player:
    agent = load_agent(
        reference,
        settings.game,
        sticky=settings.sticky,
        folder=folder,
        env_options=settings.game_options,
    )
    if not agent.spec.random_opening:
        agent = with_spec(agent, random_opening=agent.spec.family.random_opening)
    agent = with_spec(agent, failure_reward=game.failure_reward)
    if settings.game_info.ranges:
        agent = with_spec(agent, ranges=settings.game_info.ranges)
    path = None if is_plugin(reference) else agent_file(reference, inputs.env, folder)
    card = read_card(path) if path and native.recognises(path) else None
    with blame("game_info", "ranges"), borrowed_simulators(agent.spec, 1) as [world]:
        if settings.game_info.ranges and not world.ranges:
            raise UserError(f"{inputs.env} has discrete actions. Use groups for those.")
    answers = game.answers_for(world.action_names, bool(world.ranges))
    name = public_names(settings).get(reference, reference)
    is_main, sha256 = reference == settings.agent, inputs.agents[name]
    return Player(name, agent, sha256, answers, card, is_main, has_values(agent))
