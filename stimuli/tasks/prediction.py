"""What will the agent do next? Its states are clear-cut, and balanced so that no guess pays."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from statistics import fmean

import numpy as np

from osf.errors import suggest
from stimuli.bundle import Finding, Phrase, TaskPages, Trial
from stimuli.record.recorder import Pool, Purpose, Recording
from stimuli.record.setup import Setup
from stimuli.render.renderer import RenderedClips
from stimuli.select.picking import Demand, Slot
from stimuli.select.states import State
from stimuli.select.visibility import visible_first
from stimuli.settings import SettingError, StimuliSettings
from stimuli.tasks.task import MORE_STATES, Needs, Task, all_trials, make_trial

REGULAR_USE = 4
"""An answer is asked about if the first episodes clearly keep it, and switch to it, this often."""
Kind = tuple[str, bool]
"""An answer, and whether the agent keeps it or switches to it."""


class Prediction(Task):
    label, noun = "Prediction", "action-prediction trial"
    fewest = 2

    @staticmethod
    def needs(settings: StimuliSettings) -> Needs:
        episodes = [(Purpose.TEST, settings.agent)]
        return Needs(episodes, settings.prediction.items, partial_credit=True)

    @staticmethod
    def check(setup: Setup) -> None:
        asked, known = setup.settings.prediction.answers, setup.explained.answers
        for answer in asked or ():
            if answer not in known:
                problem = f"The agent has no '{answer}'. {suggest(answer, known)}"
                raise SettingError(("prediction", "answers"), problem)
        if len(set(asked or known)) < 2:
            raise SettingError(("prediction", "answers"), "Prediction needs two different answers.")

    def slots(self, set_number: int, patient: bool) -> list[Slot]:
        """The trials, then the practice trial. Each answer is kept and switched to in turn."""
        kinds = []
        for number in range(self.settings.prediction.items):
            lap, position = divmod(number, len(self._answers))
            kinds.append((self._answers[position], (lap + position) % 2 == 0))
        demands = {kind: self._demand(kind) for kind in kinds}
        pool = Pool(set_number, Purpose.TEST, self.setup.explained)
        return [Slot(pool, demands[kind]) for kind in [*kinds, kinds[0]]]

    def pages(self, slots: list[Slot], clips: RenderedClips) -> TaskPages:
        *trials, practice = (self._trial(slot, clips) for slot in slots)
        return TaskPages(practice=practice, trials=trials)

    def balance(self, sets: list[TaskPages]) -> list[Finding]:
        note = ""
        for pages in sets:
            given = Counter(trial.answer for trial in pages.trials)
            counts = [given[answer] for answer in self._answers]
            if not min(counts) or max(counts) - min(counts) > 1:
                note = (
                    f"A set's {len(pages.trials)} prediction trials are not balanced over the "
                    f"{len(counts)} answers: they have from {min(counts)} to {max(counts)} each. "
                    f"It takes a multiple of {len(counts)} trials, and answers that the agent "
                    "often gives: name those in prediction.answers."
                )
        trials = all_trials(sets)
        answers = dict(Counter(trial.answer for trial in trials))
        keeps = sum(trial.answer == trial.previous for trial in trials)
        figures = {"keeps": keeps, "switches": len(trials) - keeps, "least_lead": self._margin}
        return [
            Finding(check="balance: answers", figures=answers, note=note),
            Finding(check=f"balance: {self.name}", figures=figures),
        ]

    def guessing(self, sets: list[TaskPages]) -> dict[str, float]:
        repeat_last = fmean(trial.answer == trial.previous for trial in all_trials(sets))
        return super().guessing(sets) | {"repeat_last": repeat_last}

    @cached_property
    def _first_states(self) -> list[State]:
        """The first set's first test episodes decide the question, so every set asks the same."""
        pool = Pool(0, Purpose.TEST, self.setup.explained)
        return _usable_states(self.recordings.recorder.tiers[pool][0])

    @cached_property
    def _margin(self) -> float:
        """By how much the best answer's Q-value must lead."""
        leads = [_lead(state) for state in self._first_states]
        return float(np.quantile(leads or [0], self.settings.prediction.margin_quantile))

    @cached_property
    def _answers(self) -> list[str]:
        """Those to offer, in the game's order."""
        own = self.setup.explained.answers
        in_order = [each for each in dict.fromkeys([*self.setup.game.groups, *own]) if each in own]
        clear = Counter(self._kind(s) for s in self._first_states if _lead(s) > self._margin)
        use = {answer: min(clear[answer, True], clear[answer, False]) for answer in in_order}
        given = Counter(state.answer() for state in self._first_states)
        ranked = sorted(use, key=lambda each: (-use[each], -clear[each, True], -given[each]))
        regular = ranked[:2] + [answer for answer in ranked[2:] if use[answer] >= REGULAR_USE]
        return [each for each in in_order if each in (self.settings.prediction.answers or regular)]

    def _previous(self, state: State) -> str:
        """What a viewer last saw the agent do."""
        return state.answer(self.setup.pace.steps(self.settings.prediction.lookback))

    def _kind(self, state: State) -> Kind:
        return state.answer(), state.answer() == self._previous(state)

    def _demand(self, kind: Kind) -> Demand:
        shortage, demand = partial(_shortage, kind), None
        fallbacks: dict[str, Callable[[State], bool]] = {
            "another right answer": lambda state: state.answer() in self._answers,
            "keeping in place of switching, or the reverse": lambda state: (
                state.answer() == kind[0]
            ),
            "a smaller lead": lambda state: self._kind(state) == kind,
        }
        for concession, fits in fallbacks.items():
            candidates = partial(self._clearest, fits)
            demand = Demand(candidates, shortage, fallback=demand, concession=concession)
        return Demand(partial(self._clear_cut, kind), shortage, fallback=demand)

    def _clearest(self, fits: Callable[[State], bool], recordings: list[Recording]) -> list[State]:
        return sorted(filter(fits, _usable_states(recordings)), key=_lead, reverse=True)

    def _clear_cut(self, kind: Kind, recordings: list[Recording]) -> Iterator[State]:
        states = _usable_states(recordings)
        order = np.random.default_rng(recordings[0].probe.episode.seed).permutation(len(states))
        shuffled = (states[index] for index in order)
        fitting = (s for s in shuffled if self._kind(s) == kind and _lead(s) > self._margin)
        return visible_first(fitting, self.setup)

    def _trial(self, slot: Slot, clips: RenderedClips) -> Trial:
        values = _answer_values(slot.state)
        return make_trial(
            slot,
            clips,
            prompt=Phrase(key=f"{self.name}.question"),
            options=dict.fromkeys(self._answers),
            answer=slot.state.answer(),
            previous=self._previous(slot.state),
            q_values={answer: values[answer] for answer in self._answers},
        )


def _usable_states(recordings: list[Recording]) -> list[State]:
    return [State(r, at) for r in recordings for at in np.flatnonzero(r.probe.usable).tolist()]


def _answer_values(state: State) -> dict[str, float]:
    """Each answer's best Q-value."""
    pairs = zip(state.player.answers, state.episode.q[state.step].tolist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: pair[1]))


def _lead(state: State) -> float:
    second, best = sorted(_answer_values(state).values())[-2:]
    return best - second


def _shortage(kind: Kind) -> SettingError:
    answer, keeps = kind
    return SettingError(
        ("prediction", "items"),
        "The episodes have too few unseen states in which the agent clearly "
        f"{'keeps' if keeps else 'switches to'} '{answer}'. {MORE_STATES}, lower "
        "prediction.margin_quantile, raise prediction.lookback, or leave that answer out of "
        "prediction.answers.",
    )
