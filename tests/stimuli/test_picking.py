"""The picker on games that repeat far more than real ones do."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from stimuli.design import Clips, SettingError, Teaching
from stimuli.episodes import Pool, Source
from stimuli.pace import Pace
from stimuli.picking import Moment, Picker, Place

STEPS, PACE = 200, Pace(Clips(lead_in=1, follow=2), steps_per_second=2, pictures_per_step=1)


class Loops:
    """Every episode goes round the same loop of states, from its own start."""

    cast = SimpleNamespace(pace=PACE, design=SimpleNamespace(teaching=Teaching(spacing=2)))

    def __init__(self, chance):
        self.chance, self.surveys = chance, {}

    def __getitem__(self, source):
        if source not in self.surveys:
            looks = (np.arange(STEPS) + self.chance.integers(STEPS)) % 150
            held = np.zeros((1, 0), int)
            self.surveys[source] = SimpleNamespace(looks=looks, held_looks=held, row=lambda _: 0)
        return self.surveys[source]

    def tiers(self, pool):
        yield [Source(pool, 0)]

    def anywhere(self, sources):
        steps = self.chance.permutation(range(PACE.lead_in, STEPS - PACE.follow)).tolist()
        return (Moment(self, sources[0], step) for step in steps)


def places(episodes, purpose, count):
    selection = None if purpose == "test" else "random"
    shortage = partial(SettingError, (purpose,), "too few")
    pool = Pool(0, purpose, None)
    return [Place(pool, selection, episodes.anywhere, shortage) for _ in range(count)]


@pytest.mark.parametrize("seed", range(20))
def test_no_trial_was_seen_and_no_choice_clip_was_taught(seed):
    episodes = Loops(np.random.default_rng(seed))
    trials, taught, chosen = (places(episodes, each, 5) for each in ("test", "teach", "choice"))
    Picker(episodes).fill([*trials, *taught, *chosen])
    for place in trials:
        others = [other for other in [*trials, *taught, *chosen] if other is not place]
        assert not any(place.moment.look in other.moment.reveals for other in others)
    for place in chosen:
        assert not any(place.moment.look in other.moment.reveals for other in taught)


def test_more_items_than_the_episodes_hold_are_refused():
    episodes = Loops(np.random.default_rng(0))
    with pytest.raises(SettingError, match="too few"):
        Picker(episodes).fill(places(episodes, "test", 100))
