"""Which state goes where in each stimulus set."""

from dataclasses import dataclass

from stimuli.design import Selection
from stimuli.episodes import Episodes, NotSurveyedError, Pool
from stimuli.picking import Picker, Place, apply_vetoes
from stimuli.selection import explanation_places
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


def line_up(episodes: Episodes) -> Lineup:
    """Pick every item's state, playing more episodes for as long as some place is short."""
    cast = episodes.cast
    episodes.run(source for pool in episodes.pools() for source in episodes.first(pool))
    deltas = {name: deltas_of(player, episodes) for name, player in cast.players.items()}
    question = choose_question(episodes)
    while True:
        sets = [_empty_set(episodes, n, deltas, question) for n in range(cast.design.sets)]
        missing = [source for each in sets for source in each.picker.fill(each.places())]
        if not missing:
            try:
                apply_vetoes([each.picker for each in sets], cast.design.veto)
                return Lineup(deltas, question, sets)
            except NotSurveyedError as error:
                missing = error.sources
        episodes.run(missing)


def _empty_set(
    episodes: Episodes, number: int, deltas: dict[str, Deltas], question: Question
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
