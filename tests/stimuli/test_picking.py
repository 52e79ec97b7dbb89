"""The picker on games that repeat far more than real ones do."""

from collections import defaultdict
from functools import partial
from itertools import chain, combinations, groupby
from types import SimpleNamespace

import numpy as np
import pytest

from stimuli.record.pace import Pace
from stimuli.record.pools import Player, Pool, Purpose, Recording
from stimuli.record.thresholds import Deltas
from stimuli.select.highlights import DiverseHighlights, Highlights
from stimuli.select.picking import Picker
from stimuli.select.repeats import OVERLAP, Repeats
from stimuli.select.selection import Request
from stimuli.select.slots import FEWEST_ITEMS, Need, Slot
from stimuli.select.states import State
from stimuli.select.vetoes import Vetoes
from stimuli.settings import ClipTiming, SettingError

STEPS, PACE = 200, Pace(ClipTiming(lead_in=1, follow=2), steps_per_second=2, pictures_per_step=1)

TASK = SimpleNamespace(kept=list, desperate_below=FEWEST_ITEMS)
PLAYER = Player("agent", None, "0" * 64, [], None, is_main=True)


class Loops:
    """A recorder whose every episode goes round the same loop of states, from its own start."""

    def __init__(self, seed, most_episodes=1):
        self.chance, self.most_episodes = np.random.default_rng(seed), most_episodes
        self.batches = defaultdict(list)

    def next_batch(self, pool):
        return len(self.batches[pool]) < self.most_episodes

    def played(self, pool):
        return [recording for batch in self.batches[pool] for recording in batch]

    def extend(self, pools):
        for pool in pools:
            probe = SimpleNamespace(
                fingerprints=(np.arange(STEPS) + self.chance.integers(STEPS)) % 150,
                held_fingerprints=np.zeros((1, 0), int),
                row=lambda _: 0,
            )
            self.batches[pool].append([Recording(pool, len(self.batches[pool]), probe)])

    def slots(self, purpose, count, offered=STEPS, set_number=0):
        def anywhere(recordings):
            steps = self.chance.permutation(range(PACE.lead_in, STEPS - PACE.follow)).tolist()
            return (State(recordings[0], step) for step in steps[:offered])

        need = Need(anywhere, partial(SettingError, (purpose.name,), "too few"))
        selection = None if purpose == Purpose.TEST else "random"
        return [Slot(Pool(set_number, purpose, PLAYER), need, selection) for _ in range(count)]

    def fill(self, slots, may_concede=False, are_twins=lambda one, other: False):
        picker = Picker(self, Repeats(PACE, 4, are_twins), may_concede)
        for _, of_task in groupby(slots, lambda slot: slot.pool.purpose):
            by_set = groupby(of_task, lambda slot: slot.pool.set_number)
            picker.fill([list(own) for _, own in by_set], TASK)
        return picker


@pytest.mark.parametrize("seed", range(20))
def test_no_trial_was_seen_and_no_choice_clip_was_taught(seed):
    loops = Loops(seed)
    trials, taught, chosen = (loops.slots(Purpose[name], 5) for name in ("TEST", "TEACH", "CHOICE"))
    repeats = loops.fill([*trials, *taught, *chosen]).repeats
    revealed_by = partial(repeats.revealed_by, before=PACE.lead_in)
    for slot in trials:
        others = [other for other in [*trials, *taught, *chosen] if other is not slot]
        assert not any(slot.state.fingerprint in revealed_by(other.state) for other in others)
    for slot in chosen:
        assert not any(slot.state.fingerprint in revealed_by(other.state) for other in taught)


def test_more_items_than_the_episodes_hold_are_refused():
    loops = Loops(0)
    with pytest.raises(SettingError, match="too few"):
        loops.fill(loops.slots(Purpose.TEST, 100))


@pytest.mark.parametrize("seed", range(5))
def test_a_shortage_leaves_items_out_before_it_repeats_any(seed):
    loops = Loops(seed)
    slots = loops.slots(Purpose.TEST, 80)
    loops.fill(slots, may_concede=True)
    filled = [slot for slot in slots if slot.is_filled]
    assert 20 < len({slot.state.fingerprint for slot in filled}) == len(filled) <= 150 / 3
    assert not any(slot.concessions for slot in filled)
    assert np.diff(sorted(slot.state.step for slot in filled)).min() > PACE.lead_in


def test_a_task_with_too_few_items_takes_neighbours_and_never_one_state_twice():
    loops = Loops(0)
    slots = loops.slots(Purpose.TEST, 8)
    few = Need(lambda batch: [State(batch[0], step) for step in range(10, 16)], SettingError)
    for slot in slots:
        slot.need = few
    loops.fill(slots, may_concede=True)
    filled = [slot for slot in slots if slot.is_filled]
    assert len({slot.state.step for slot in filled}) == len(filled) == FEWEST_ITEMS
    assert filled[0].concessions == [] and OVERLAP in filled[-1].concessions


def twins(one, other):
    return abs(one.fingerprint - other.fingerprint) < 3


def two_sets(loops):
    counts = {Purpose.TEST: 5, Purpose.TEACH: 3}
    return [
        slot
        for purpose, count in counts.items()
        for number in (0, 1)
        for slot in loops.slots(purpose, count, set_number=number)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_no_scene_serves_twice_across_sets_and_tasks(seed):
    loops = Loops(seed)
    loops.fill(slots := two_sets(loops), are_twins=twins)
    assert not any(twins(one.state, other.state) for one, other in combinations(slots, 2))


@pytest.mark.parametrize("seed", range(20))
def test_a_veto_removes_its_scene_everywhere_and_changes_nothing_else(seed):
    loops = Loops(seed)
    slots = two_sets(loops)
    lesson = slots[-1]
    same = Need(lambda batch: chain([lesson.state], lesson.need.candidates(batch)), SettingError)
    slots.append(Slot(lesson.pool, same, "highlights"))
    picker = loops.fill(slots[:-1], are_twins=twins)
    picker.fill([slots[-1:]], TASK)
    before, vetoed = [slot.state for slot in slots], lesson.state
    assert before[-1] is vetoed
    Vetoes(picker).apply([vetoed.id], {})
    assert not any(twins(slot.state, vetoed) for slot in slots)
    assert [slot.state for slot in slots[:-2]] == before[:-2]


@pytest.mark.parametrize("seed", range(5))
def test_each_replacement_on_offer_can_be_chosen(seed):
    def picked():
        loops = Loops(seed)
        return Vetoes(loops.fill(slots := two_sets(loops), are_twins=twins)), slots[0]

    vetoes, slot = picked()
    item = slot.state.id
    offered = [offer.state.id for offer in vetoes.replacements(item, 3)[1]]
    assert len({item, *offered}) == 4
    for chosen in ({}, *({item: wanted} for wanted in offered)):
        vetoes, slot = picked()
        vetoes.apply([item], chosen)
        assert slot.state.id == chosen.get(item, offered[0])
    with pytest.raises(SettingError, match="'set1-test-9-9' cannot replace"):
        picked()[0].apply([item], {item: "set1-test-9-9"})


@pytest.mark.parametrize("seed", range(5))
def test_a_chosen_replacement_is_for_one_of_the_selections_that_share_the_item(seed):
    def picked():
        loops = Loops(seed)
        [one], [other] = (loops.slots(Purpose.TEACH, 1) for _ in range(2))
        picker, other.selection = loops.fill([one]), "highlights"
        item = one.state
        own = [item, State(item.recording, (item.step + 50) % 150 + PACE.lead_in)]
        other.need = Need(lambda batch: own, other.need.shortage)
        picker.fill([[other]], TASK)
        return Vetoes(picker), one, other, own

    vetoes, _, _, (item, _) = picked()
    wanted = vetoes.replacements(item.id, 3)[1][-1].state.id
    vetoes, one, other, (item, spare) = picked()
    vetoes.apply([item.id], {item.id: wanted})
    assert (one.state.id, other.state) == (wanted, spare)


def test_all_stale_vetoes_are_named_at_once():
    loops = Loops(0)
    picker = loops.fill(slots := two_sets(loops))
    with pytest.raises(SettingError, match=r"no item 'gone', 'lost'\. Correct or remove them"):
        Vetoes(picker).apply(["gone", slots[0].state.id, "lost"], {})


def test_a_hopeless_order_is_found_out_before_all_episodes_are_played():
    loops = Loops(0, most_episodes=30)
    slots = loops.slots(Purpose.TEST, 100, offered=1)
    with pytest.raises(SettingError, match="too few"):
        loops.fill(slots)
    assert len(loops.batches[slots[0].pool]) <= 2


def test_asking_for_too_many_items_does_not_give_fewer():
    def found(asked):
        loops = Loops(0, most_episodes=30)
        slots = loops.slots(Purpose.TEST, asked, offered=1)
        loops.fill(slots, may_concede=True)
        return sum(slot.is_filled for slot in slots)

    assert found(100) >= found(8) == 8


def test_episodes_are_played_only_while_a_slot_is_short():
    loops = Loops(0, most_episodes=30)
    slots = loops.slots(Purpose.TEST, 3, offered=1)
    loops.fill(slots)
    assert [slot.state.recording.number for slot in slots] == [0, 1, 2]
    assert len(loops.batches[slots[0].pool]) == 3


@pytest.mark.parametrize(
    ("selection", "expected"), [(Highlights, [20, 60, 100]), (DiverseHighlights, [20, 100, 140])]
)
def test_highlights_div_alone_skips_a_state_that_is_like_a_more_important_one(selection, expected):
    loops, pool, peaks = Loops(0), Pool(0, Purpose.TEACH, None), [20, 60, 100, 140]
    loops.extend([pool])
    probe, q = loops.batches[pool][0][0].probe, np.zeros((STEPS, 2))
    q[peaks, 0] = [4, 3, 2, 1]
    probe.episode, probe.nominated = (
        SimpleNamespace(q=q),
        {"important_steps": np.array(peaks[::-1])},
    )
    probe.gaps = probe.reward_aware_gaps = np.zeros((1, 1, 1))
    probe.features = np.arange(STEPS, dtype=float)[:, None]
    probe.features[60] = probe.features[20] + 1
    slots = selection("name", None, loops).slots(Request(pool, Deltas(1, {}), ()), 3)
    loops.fill(slots)
    assert [slot.state.step for slot in slots] == expected
