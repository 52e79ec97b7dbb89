"""Which state goes where in each stimulus set."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from stimuli.design import Selection, SettingError
from stimuli.episodes import Episodes, NotSurveyedError, Pool
from stimuli.guessing import MOST_BY_GUESSING, guess_score
from stimuli.picking import Picker, Place, apply_vetoes
from stimuli.selection import explanation_places, hold_steps
from stimuli.thresholds import Deltas, deltas_of
from stimuli.trials import Question, choose_question, prediction_places, tolerance_places


@dataclass(frozen=True)
class SetLineup:
    picker: Picker
    prediction: list[Place]
    practice: Place
    tolerance: list[Place]
    teaching: dict[Selection, list[Place]]
    choices: list[dict[Selection, dict[str, list[Place]]]]

    def trials(self) -> list[Place]:
        return [*self.prediction, self.practice, *self.tolerance]

    def explained(self, selection: Selection) -> list[Place]:
        chosen = [places for choice in self.choices for places in choice[selection].values()]
        return [place for places in (self.teaching[selection], *chosen) for place in places]

    def places(self) -> list[Place]:
        """Trials come first, so that adding a condition changes none of them."""
        return self.trials() + [place for each in self.teaching for place in self.explained(each)]


@dataclass(frozen=True)
class Lineup:
    deltas: dict[str, Deltas]
    """By agent."""
    question: Question
    sets: list[SetLineup]


def line_up(episodes: Episodes, best: Sequence[str | None]) -> Lineup:
    """Pick every item's state, playing more episodes for as long as some place is short.

    `best` is each choice item's right answer. Holds that give it away are picked once more.
    """
    cast = episodes.cast
    episodes.run(source for pool in episodes.pools() for source in episodes.first(pool))
    deltas = {name: deltas_of(player, episodes) for name, player in cast.players.items()}
    question = choose_question(episodes)

    def filled(insist: bool) -> list[SetLineup]:
        while True:
            numbers = range(cast.design.sets)
            sets = [_empty_set(episodes, n, deltas, question, insist) for n in numbers]
            if not (missing := [s for each in sets for s in each.picker.fill(each.places())]):
                return sets
            episodes.run(missing)

    sets, insist = filled(False), False
    if _holds_give_away(sets, deltas, best):
        with suppress(SettingError):  # The first picks then stand, and the audit warns of them.
            sets, insist = filled(True), True
    while True:
        try:
            apply_vetoes([each.picker for each in sets], cast.design.veto)
            return Lineup(deltas, question, sets)
        except NotSurveyedError as error:
            episodes.run(error.sources)
            sets = filled(insist)


def _holds_give_away(
    sets: Sequence[SetLineup], deltas: dict[str, Deltas], best: Sequence[str | None]
) -> bool:
    scores = []
    for each in sets:
        for choice, right in zip(each.choices, best, strict=True):
            if right and "informative" in choice:
                totals = {
                    name: sum(hold_steps(place.moment, deltas[name].study) or 0 for place in places)
                    for name, places in choice["informative"].items()
                }
                scores.append([guess_score(totals, pick, right) for pick in (max, min)])
    return len(scores) > 1 and any(
        fmean(rule) > MOST_BY_GUESSING for rule in zip(*scores, strict=True)
    )


def _empty_set(
    episodes: Episodes, number: int, deltas: dict[str, Deltas], question: Question, insist: bool
) -> SetLineup:
    cast, design = episodes.cast, episodes.cast.design
    selections = dict.fromkeys(condition.selection for condition in design.conditions)
    test, teach = Pool(number, "test", cast.explained), Pool(number, "teach", cast.explained)

    def teaching(selection: Selection) -> list[Place]:
        own, count = deltas[design.agent], design.teaching.items
        return explanation_places(episodes, teach, selection, own, count, ("teaching", "items"))

    def choice(index: int, selection: Selection) -> dict[str, list[Place]]:
        return {
            name: explanation_places(
                episodes,
                Pool(number, "choice", cast.players[name]),
                selection,
                deltas[name],
                design.choices[index].clips,
                ("choices", index, "clips"),
                turn=number + index + position,
                insist=insist,
            )
            for position, name in enumerate(design.choices[index].agents)
        }

    *prediction, practice = prediction_places(episodes, test, question)
    return SetLineup(
        Picker(episodes),
        prediction,
        practice,
        tolerance_places(episodes, test, deltas[design.agent]),
        {selection: teaching(selection) for selection in selections},
        [
            {selection: choice(index, selection) for selection in selections}
            for index in range(len(design.choices))
        ],
    )
