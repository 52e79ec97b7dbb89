"""A study's settings made concrete: loaded agents, and seconds turned into steps."""

from dataclasses import dataclass
from pathlib import Path

from osf.agents.card import AgentCard, read_card
from osf.agents.formats import native
from osf.agents.loading import load_agent, with_spec
from osf.agents.sources import agent_file
from osf.games import Game, describe_game
from osf.plugins import is_plugin
from osf.protocols import Agent
from osf.simulators.factory import borrowed_simulators, is_stochastic
from stimuli.cache import key_of
from stimuli.inputs import Inputs, blame, read_inputs
from stimuli.record.pace import Pace
from stimuli.settings import SettingError, StimuliSettings


@dataclass(frozen=True, eq=False)
class Player:
    """An agent as the study shows it: the computer player of participants' pages."""

    name: str
    agent: Agent
    sha256: str
    answers: list[str]
    """The answer that each of its actions counts as."""
    card: AgentCard | None

    @property
    def key(self) -> str:
        return key_of(self.sha256, self.agent.spec)


@dataclass(frozen=True, eq=False)
class Setup:
    settings: StimuliSettings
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


def load_setup(settings: StimuliSettings, folder: Path) -> Setup:
    inputs = read_inputs(settings, folder)
    game, players = describe_game(inputs.env, settings.game_info), {}
    for name, key in settings.agent_keys().items():
        with blame(*key):
            players[name] = _load_player(name, settings.sticky, inputs, game, folder)
    spec = players[settings.agent].agent.spec
    with borrowed_simulators(spec, 1) as [world], blame("game"):
        height, width = world.frame().shape[:2]
        pace = Pace.of(settings.clips, world)
    for left, top, right, bottom in game.mask or ():
        if not (left < right <= width and top < bottom <= height):
            raise SettingError(
                ("game_info", "mask"),
                f"[{left}, {top}, {right}, {bottom}] is no [left, top, right, bottom] box on a "
                f"screen {width} wide and {height} high.",
            )
    return Setup(settings, inputs, game, pace, is_stochastic(spec), players)


def _load_player(name: str, sticky: float, inputs: Inputs, game: Game, folder: Path) -> Player:
    agent = load_agent(name, inputs.env, sticky=sticky, folder=folder)
    if not agent.spec.random_opening:
        agent = with_spec(agent, random_opening=agent.spec.family.random_opening)
    path = None if is_plugin(name) else agent_file(name, inputs.env, folder)
    card = read_card(path) if path and native.recognises(path) else None
    with borrowed_simulators(agent.spec, 1) as [world]:
        answers = game.answers_for(world.action_names)
    return Player(name, agent, inputs.agents[name], answers, card)
