"""What a person needs to know of a game: plain names for actions, its rules, what to mask."""

import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from osf.errors import UserError
from osf.sections import Name, Section

if TYPE_CHECKING:
    from osf.protocols import Simulator

MOVES_PER_SECOND = 4.0
Pixel = Annotated[int, Field(ge=0)]
Box = tuple[Pixel, Pixel, Pixel, Pixel]
Shade = Annotated[int, Field(ge=0, le=255)]
Sign = Literal[
    "up", "down", "left", "right", "up-left", "up-right", "down-left", "down-right",
    "still", "clockwise", "anticlockwise",
]  # fmt: skip
Interval = tuple[float, float]
WORDING = {"rules", "labels", "player"}
"""The keys of `Game` on which no clip depends."""
_BY_ANSWER = ("signs", "signs_are_movements", "idle", "one_off")
"""The keys of `Game` that speak of its answers."""


class ActionLabel(Section):
    button: str = Field(min_length=1, description="As an answer to pick: 'Move up'.")
    doing: str = Field(min_length=1, description="As it follows 'kept' in a caption: 'moving up'.")


THIRDS = {
    name: ActionLabel(button=f"Set its control {words}", doing=f"its control {words}")
    for name, words in (("low", "low"), ("middle", "in the middle"), ("high", "high"))
}
"""The default ranges of a continuous action, with their wording."""


class Sprite(Section):
    colour: tuple[Shade, Shade, Shade] = Field(
        description="Red, green and blue. The thickest patch of exactly this colour is the sprite."
    )
    area: Box | None = Field(
        None, description="Where to look, as [left, top, right, bottom]. Default: everywhere."
    )
    size: tuple[Pixel, Pixel] | None = Field(
        None,
        description="Its width and height. Where it slides out of its area, as under a wall, "
        "clips then draw it whole.",
    )


class Game(Section):
    rules: str = Field("", description="A few plain sentences on the game, for participants.")
    groups: dict[str, list[str]] = Field(
        {}, description="Each answer's key, with the raw actions that look like it."
    )
    ranges: dict[Name, Interval | list[Interval]] = Field(
        {},
        max_length=12,
        description="For a continuous action, each answer's key with its [lowest, highest], or "
        "with such a pair for each number of the action. Default: thirds of the first number.",
    )
    labels: dict[str, ActionLabel] = Field({}, description="The wording of each answer.")
    player: str = Field(
        "", description="What the agent is in the picture: 'the green paddle on the right'."
    )
    signs: dict[str, Sign] = Field({}, description="What is drawn for each answer at a decision.")
    signs_are_movements: bool = Field(
        False,
        description="Each answer moves `player_sprite` as its sign says, so keys are checked "
        "against the pictures.",
    )
    idle: str | None = Field(
        None, description="The answer that an action counts as where it has the same effect."
    )
    one_off: list[str] = Field(
        [], description="Answers that are seldom given twice running. Trials only switch to them."
    )
    moment: int | None = Field(
        None,
        ge=1,
        le=100,
        description="The steps that a prediction is about. Default: half a second of playback, or "
        "one move.",
    )
    player_sprite: Sprite | None = Field(None, description="The agent, to outline and to follow.")
    ball_sprite: Sprite | None = Field(None, description="What must be in view at a decision.")
    mask: list[Box] | None = Field(
        None, description="Boxes to hide, each [left, top, right, bottom] in the game's pixels."
    )
    life_intro: int = Field(
        0,
        ge=0,
        description="Steps at the start of each life to keep out of clips, as no mask fits.",
    )
    failure_reward: float | None = Field(
        None,
        description="A step with this reward or less is a failure, for reliance trials and clips. "
        "Default: a lost point, life or game.",
    )
    persistence: int = Field(
        2,
        ge=1,
        le=8,
        description="Frames blended into each picture against flicker. Outside Atari, 1.",
    )
    enlarge: int = Field(
        2,
        ge=1,
        le=100,
        description="How many times larger clips are drawn. Outside Atari, to about 400 pixels.",
    )
    turn_based: bool = Field(
        False, description="Count in moves, not seconds. Outside Atari, guessed unless stated."
    )
    fit_defaults: bool = Field(
        False,
        description="Take the timing that the file leaves out from the agent's episodes. Unless "
        "stated, true for all but Atari games and Mountain Car.",
    )

    def answers_for(self, action_names: Sequence[str], are_ranges: bool = False) -> list[str]:
        """The answer that each raw action counts as. Without groups, it is its own answer."""
        if are_ranges or not self.groups:
            return list(action_names)
        answer_of = {name: key for key, names in self.groups.items() for name in names}
        if len(answer_of) < sum(map(len, self.groups.values())):
            raise UserError("stimuli.game_info.groups has an action in two groups. Keep it in one.")
        if missing := [name for name in action_names if name not in answer_of]:
            raise UserError(
                f"The agent's actions {', '.join(missing)} are in no group. "
                "Add them to stimuli.game_info.groups."
            )
        return [answer_of[name] for name in action_names]

    @property
    def follows_player(self) -> bool:
        return self.signs_are_movements and self.player_sprite is not None

    def without_wording(self) -> dict[str, object]:
        return self.model_dump(exclude=WORDING)

    def label(self, answer: str) -> ActionLabel:
        return self.labels.get(answer) or ActionLabel(button=answer, doing=f"pressing {answer}")

    def steps_per_second(self, world: "Simulator") -> float:
        """The game's steps a second at speed 1. A turn-based game has no rate of its own."""
        return MOVES_PER_SECOND if self.turn_based else world.steps_per_second

    def overlaid(self, own: "Game") -> "Game":
        """This game, with the settings that a study states on top."""
        changes = {name: getattr(own, name) for name in own.model_fields_set}
        # What we know of our own answers does not hold for renamed ones.
        if (own.groups.keys() - self.groups.keys()) or (own.ranges.keys() - self.ranges.keys()):
            changes |= {name: getattr(own, name) for name in _BY_ANSWER}
        return self.model_copy(update={**changes, "labels": self.labels | own.labels})


def describe_game(env: str, own: Game | None = None, is_continuous: bool = False) -> Game:
    """What we know of a game, by its canonical id, with a study's own settings on top."""
    known = (game for pattern, game in known_games().items() if fnmatchcase(env, pattern))
    game = next(known, Game())
    if is_continuous and not game.ranges:
        game = game.overlaid(Game(labels=THIRDS))
    return game.overlaid(own or Game())


def fit_game(world: "Simulator", env: str, own: Game | None = None) -> Game:
    """The game's description, in which the simulator fills in what we and the study leave out."""
    return Game(**world.traits()).overlaid(describe_game(env, own, bool(world.ranges)))


@cache
def known_games() -> dict[str, Game]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {env: Game(**table) for env, table in tables.items()}
