"""Fills places with states, so that no trial's state was seen and no two items repeat."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from stimuli.design import Selection, SettingError
from stimuli.episodes import Episodes, NotSurveyedError, Pool, Source

Group = tuple[Pool, Selection | None]


@dataclass(frozen=True, eq=False)
class Moment:
    """A state that could become an item."""

    episodes: Episodes
    source: Source
    step: int
    slowed: bool = False

    @property
    def id(self) -> str:
        return self.episodes.item_id(self.source, self.step)

    @property
    def is_trial(self) -> bool:
        return self.source.pool.purpose == "test"

    @property
    def look(self) -> int:
        return int(self.episodes[self.source].looks[self.step])

    @property
    def visible_losses(self) -> int | None:
        """The points and lives that the agent's own play loses in the clip."""
        if self.source.pool.player.agent.spec.observation == "vector":
            return None  # There a negative reward may be the cost of time, and an end the goal.
        episode, pace = self.episodes[self.source].episode, self.episodes.cast.pace
        shown = slice(self.step - pace.lead_in, self.step + pace.shown(self.slowed))
        return int((episode.ends[shown] | (episode.rewards[shown] < 0)).sum())

    @cached_property
    def reveals(self) -> set[int]:
        """The looks of the states whose sequel its clip shows, under any built-in explainer."""
        survey, pace = self.episodes[self.source], self.episodes.cast.pace
        after = 0 if self.is_trial else pace.follow + 1
        looks = set(survey.looks[self.step - pace.lead_in : self.step + after].tolist())
        if not self.is_trial:
            looks.update(survey.held_looks[survey.row(self.step)].tolist())
        return looks


@dataclass(eq=False)
class Place:
    """Room for one item."""

    pool: Pool
    selection: Selection | None
    """None for a trial. Places with the same selection are seen by the same participant."""
    candidates: Callable[[list[Source]], Iterator[Moment]]
    """The fitting moments of some episodes, best first. Places that want the same share it."""
    shortage: Callable[[], SettingError]
    too_alike: Callable[[Moment, Moment], bool] = lambda one, other: False
    moment: Moment = field(init=False)

    @property
    def group(self) -> Group:
        return self.pool, self.selection


class Picker:
    """Picks for one stimulus set."""

    def __init__(self, episodes: Episodes) -> None:
        self._episodes = episodes
        self._spacing = episodes.cast.pace.steps(episodes.cast.design.teaching.spacing)
        self._groups: dict[Group, list[Moment]] = defaultdict(list)
        self._tested: Counter[int] = Counter()
        self._revealed: Counter[int] = Counter()
        self._vetoed: dict[Group, list[Moment]] = defaultdict(list)
        self._streams: dict[Hashable, Iterator[Moment]] = {}
        self.places: list[Place] = []

    def fill(self, places: Sequence[Place]) -> list[Source]:
        """Fill the places in order. Gives the episodes to survey first, if some stay empty."""
        missing: list[Source] = []
        for place in places:
            try:
                self._fill(place)
            except NotSurveyedError as error:
                missing += error.sources
        self.places += places
        return missing

    def veto(self, item_id: str) -> bool:
        """Replace an item and leave every other as it is. False if this set has no such item."""
        places = [place for place in self.places if place.moment.id == item_id]
        for place in places:
            self._groups[place.group].remove(place.moment)
            self._vetoed[place.group].append(place.moment)
            self._count(place.moment, -1)
            self._streams.clear()
            self._fill(place)
        return bool(places)

    def tested_looks(self) -> set[int]:
        return set(+self._tested)

    def _fill(self, place: Place) -> None:
        # What did not fit once will not fit later, so places that want the same go on from there.
        stream = self._streams.setdefault((place.group, place.candidates), self._stream(place))
        moment = next((each for each in stream if self._fits(each, place)), None)
        if moment is None:
            list(self._episodes.tiers(place.pool))  # More episodes may still be due.
            raise place.shortage()
        place.moment = moment
        self._groups[place.group].append(moment)
        self._count(moment, 1)

    def _stream(self, place: Place) -> Iterator[Moment]:
        for tier in self._episodes.tiers(place.pool):
            yield from place.candidates(tier)

    def _count(self, moment: Moment, change: int) -> None:
        self._revealed.update(dict.fromkeys(moment.reveals, change))
        if moment.is_trial:
            self._tested[moment.look] += change

    def _fits(self, moment: Moment, place: Place) -> bool:
        # A vetoed item still keeps its neighbours out, or its replacement would be the same scene.
        spacing = self._episodes.cast.pace.lead_in + 1 if moment.is_trial else self._spacing
        for other in self._groups[place.group] + self._vetoed[place.group]:
            near = other.source == moment.source and abs(other.step - moment.step) < spacing
            if near or other.look == moment.look or place.too_alike(moment, other):
                return False
        # Games repeat, and a choice clip that was seen in teaching would name its agent.
        for (pool, selection), others in self._groups.items():
            elsewhere = selection == place.selection and pool != place.pool
            if elsewhere and any(moment.look in other.reveals for other in others):
                return False
        if moment.is_trial and self._revealed[moment.look] > 0:
            return False
        return not any(self._tested[look] > 0 for look in moment.reveals)


def apply_vetoes(pickers: Sequence[Picker], vetoes: Sequence[str]) -> None:
    """A replacement can be vetoed in turn, wherever it stands in the list."""
    waiting = list(dict.fromkeys(vetoes))
    while waiting:
        done = next((each for each in waiting if any(p.veto(each) for p in pickers)), None)
        if done is None:
            raise SettingError(
                ("veto",),
                f"These settings give no item '{waiting[0]}'. Correct or remove it; "
                "bundle/index.html shows the ids.",
            )
        waiting.remove(done)
