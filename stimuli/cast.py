"""A study's settings made concrete: loaded agents and explainers, and seconds turned to steps."""

from dataclasses import dataclass
from inspect import signature
from pathlib import Path

from osf.agents.card import AgentCard, read_card
from osf.agents.loading import load_agent, with_spec
from osf.agents.sources import agent_file
from osf.errors import UserError, suggest
from osf.games import Game, describe_game
from osf.plugins import is_plugin, load_plugin, running_plugin
from osf.protocols import Agent
from osf.simulators.factory import borrowed_simulators, is_stochastic
from stimuli.cache import key_of
from stimuli.design import Condition, SettingError, StimuliDesign
from stimuli.explainers import Explainer
from stimuli.explainers.counterfactual import Counterfactual
from stimuli.explainers.none import PlainPlay
from stimuli.explainers.saliency import Saliency
from stimuli.explainers.semifactual import Semifactuals
from stimuli.inputs import Inputs, blame
from stimuli.pace import Pace

BUILT_IN: dict[str, type[Explainer]] = {
    "none": PlainPlay,
    "osf": Semifactuals,
    "counterfactual": Counterfactual,
    "saliency": Saliency,
}
RANDOM_OPENING = 20
MAX_CLIP_STEPS = 1_000


@dataclass(frozen=True, eq=False)
class Player:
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
class Cast:
    design: StimuliDesign
    inputs: Inputs
    game: Game
    pace: Pace
    rollouts: int
    """Futures to look at from each query: 1 where chance plays no part."""
    stochastic: bool
    players: dict[str, Player]
    explainers: dict[str, Explainer]
    """By condition."""

    @property
    def explained(self) -> Player:
        return self.players[self.design.agent]


def assemble(design: StimuliDesign, inputs: Inputs, folder: Path) -> Cast:
    """Load and check everything, before any long work starts."""
    game = describe_game(inputs.env, design.game_info)
    players = {}
    for name, key in design.agent_keys().items():
        with blame(*key):
            players[name] = _player(name, design, inputs, game, folder)
    explainers = {}
    for number, condition in enumerate(design.conditions):
        with blame("conditions", number, "explainer"):
            explainers[condition.name] = explainer = _explainer(condition, folder)
            for player in players.values():
                if hasattr(explainer, "check"):
                    with running_plugin(condition.explainer):
                        explainer.check(player.agent)
    explained = players[design.agent]
    with borrowed_simulators(explained.agent.spec, 1) as [world], blame("game"):
        height, width = world.frame().shape[:2]
        pace = Pace.of(design.clips, world)
    _check_settings(design, game, pace, explained, (width, height))
    stochastic = is_stochastic(explained.agent.spec)
    rollouts = design.rollouts if stochastic else 1
    return Cast(design, inputs, game, pace, rollouts, stochastic, players, explainers)


def _player(name: str, design: StimuliDesign, inputs: Inputs, game: Game, folder: Path) -> Player:
    agent = load_agent(name, inputs.env, sticky=design.sticky, folder=folder)
    if agent.spec.observation != "vector" and not agent.spec.random_opening:
        # No-op starts alone give at most 30 different games, and in some games only one.
        agent = with_spec(agent, random_opening=RANDOM_OPENING)
    path = None if is_plugin(name) else agent_file(name, inputs.env, folder)
    card = read_card(path) if path and path.suffix == ".safetensors" else None
    with borrowed_simulators(agent.spec, 1) as [world]:
        answers = game.answers_for(world.action_names)
    return Player(name, agent, inputs.agents[name], answers, card)


def _explainer(condition: Condition, folder: Path) -> Explainer:
    if is_plugin(condition.explainer):
        explainer: Explainer = load_plugin(condition.explainer, folder, **condition.options)
        if not callable(getattr(explainer, "explain", None)):
            raise UserError(f"{condition.explainer} needs a method explain(query).")
        return explainer
    known = signature(BUILT_IN[condition.explainer]).parameters
    for option in condition.options.keys() - known:
        fix = suggest(option, known) if known else "It takes none."
        raise UserError(f"'{condition.explainer}' has no option '{option}'. {fix}")
    return BUILT_IN[condition.explainer](**condition.options)


def _check_settings(
    design: StimuliDesign, game: Game, pace: Pace, explained: Player, size: tuple[int, int]
) -> None:
    for left, top, right, bottom in game.mask or ():
        if not (left < right <= size[0] and top < bottom <= size[1]):
            raise SettingError(
                ("game_info", "mask"),
                f"[{left}, {top}, {right}, {bottom}] is no [left, top, right, bottom] box on a "
                f"screen {size[0]} wide and {size[1]} high.",
            )
    for answer in design.prediction.answers or ():
        if answer not in explained.answers:
            hint = suggest(answer, explained.answers)
            raise SettingError(("prediction", "answers"), f"The agent has no '{answer}'. {hint}")
    if len(set(design.prediction.answers or explained.answers)) < 2:
        raise SettingError(("prediction", "answers"), "Prediction needs two different answers.")
    steps = pace.lead_in + max(pace.follow, *map(pace.steps, design.tolerance.lengths))
    if steps > min(MAX_CLIP_STEPS, design.episode_steps - 1):
        raise SettingError(
            ("clips",),
            f"A clip would span {steps} steps. That must be under episode_steps, and "
            f"{MAX_CLIP_STEPS} at most. Shorten or slow the clips.",
        )
