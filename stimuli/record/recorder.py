"""Plays the episodes of each pool in batches, adding one whenever states are short."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from osf.workers import Progress, run_units
from stimuli.cache import Cache, key_of
from stimuli.record.pace import LONG_HOLD_SECONDS
from stimuli.record.pools import Player, Pool, Purpose, Recording, episode_seed
from stimuli.record.probing import Nominator, ProbedEpisode, ProbePlan, probe_episode
from stimuli.record.setup import Setup
from stimuli.record.surveys import Arrays, ProbedGlimpses, Survey, measured
from stimuli.record.viewer import Glimpses, Viewer

SAMPLED_STATES = 40
HELD_STATES = 200
"""The states of a set's first episodes that get a hold for trials. Matching takes a large pool."""
UNSAMPLED = (Purpose.TEST, Purpose.FEEDBACK)
CALIBRATING_STATES = 120
"""The states that give an agent's δ. Most holds open no gap, so a quantile needs many."""


@dataclass(frozen=True)
class Probes:
    """What the study's tasks, selections and explainers want measured."""

    test_horizon: int
    nominators: Sequence[Nominator]
    features: bool
    features_in_trials: bool = False


class Recorder:
    """Each pool's batches. Items come from the earliest, so more change no pick."""

    def __init__(
        self, setup: Setup, pools: Iterable[Pool], probes: Probes, cache: Cache, progress: Progress
    ) -> None:
        self._setup, self._probes, self._cache, self._progress = setup, probes, cache, progress
        self.batches: dict[Pool, list[list[Recording]]] = {pool: [] for pool in pools}
        self.most_episodes = setup.settings.max_episodes

    def calibrating_pool(self, player: Player) -> Pool:
        """The pool whose first batch gives an agent's δ, so more sets or items leave δ alone."""
        return next(pool for pool in self.batches if pool.player is player)

    def played(self, pool: Pool) -> list[Recording]:
        return [recording for batch in self.batches[pool] for recording in batch]

    def in_every_set(self, pool: Pool) -> list[Pool]:
        """The pools of all stimulus sets that have this one's purpose and agent."""
        alike = (pool._replace(set_number=n) for n in range(self._setup.settings.sets))
        return [other for other in alike if other in self.batches]

    @cached_property
    def viewer(self) -> Viewer:
        first_batch, setup = next(iter(self.batches.values()))[0], self._setup
        episodes = [recording.probe.episode for recording in first_batch[:2]]
        return Viewer.of(first_batch[0].pool.player.agent, episodes, setup.game, setup.pace)

    def survey(self, survey: Survey, recording: Recording) -> Arrays:
        """What the survey finds in an episode. The others of its kind are surveyed alongside."""
        if (survey,) not in recording.looked_at:
            pools, agent = self.in_every_set(recording.pool), recording.pool.player.agent
            alike = (other for pool in pools for other in self.played(pool))
            due = {key_of(o.key, survey): o for o in alike if (survey,) not in o.looked_at}
            units = {key: partial(survey, agent, other.probe) for key, other in due.items()}
            for key, arrays in self.measure("Looking at states", units).items():
                due[key].looked_at[survey,] = arrays
        found: Arrays = recording.looked_at[survey,]
        return found

    def measure(self, label: str, units: Mapping[str, Callable[[], Arrays]]) -> dict[str, Arrays]:
        return measured(label, units, self._cache, self._progress)

    def probed_glimpses(self, recording: Recording) -> Glimpses:
        """What a viewer sees at each of its probed steps."""
        return self.survey(self._probed_glimpses, recording)["glimpses"]

    @cached_property
    def _probed_glimpses(self) -> Survey:
        return ProbedGlimpses(self.viewer)

    def next_batch(self, pool: Pool) -> range:
        """The next episodes' numbers: the first few, then half as many again, to `max_episodes`."""
        settings = self._setup.settings
        if played := sum(map(len, self.batches[pool])):
            return range(played, min(played + max(1, played // 2), self.most_episodes))
        # A comparison of agents needs few clips of each.
        return range(
            (settings.episodes + 1) // 2 if pool.purpose == Purpose.CHOICE else settings.episodes
        )

    def extend(self, pools: Sequence[Pool]) -> None:
        """Play each pool's next batch, or read it from the cache."""
        game, keys, units = self._setup.game, {}, {}
        for pool in sorted(pools, key=lambda pool: pool.purpose in UNSAMPLED):  # Slow first.
            is_selected = pool.purpose in (Purpose.TEACH, Purpose.CHOICE)
            nominators = self._probes.nominators if is_selected else ()
            names = sorted(nominate.__name__ for nominate in nominators)
            for number in self.next_batch(pool):
                plan = self._plan(pool, number)
                key = key_of("probe", pool.player.key, game.without_wording(), plan, names)
                keys[pool, number] = key
                if not self._cache.get(key):
                    units[key] = partial(probe_episode, pool.player.agent, game, plan, nominators)
        begun = any(self.batches.values())
        label = "Playing more episodes, for missing items" if begun else "Playing episodes"
        probes = {}
        for index, probe in run_units(label, list(units.values()), self._progress):
            probes[key := list(units)[index]] = probe
            self._cache.put(key, probe.to_bytes())
        for pool in pools:
            batch = []
            for number in self.next_batch(pool):
                key = keys[pool, number]
                probe = probes.get(key) or ProbedEpisode.from_bytes(
                    self._cache.get(key) or b"", pool.player.agent.spec
                )
                batch.append(Recording(pool, number, probe, key))
            self.batches[pool].append(batch)

    def _plan(self, pool: Pool, number: int) -> ProbePlan:
        settings, pace, probes = self._setup.settings, self._setup.pace, self._probes
        testing = pool.purpose in (Purpose.TEST, Purpose.HOLD)
        calibrating = pool == self.calibrating_pool(pool.player) and not self.batches[pool]
        samples = 0 if pool.purpose in UNSAMPLED else SAMPLED_STATES
        if pool.purpose == Purpose.HOLD:
            samples = max(SAMPLED_STATES // 2, HELD_STATES // max(2, settings.episodes))
        wanted = SAMPLED_STATES
        if not all(table.or_else(settings).delta for table in (settings, *settings.conditions)):
            wanted = max(wanted, CALIBRATING_STATES // len(self.next_batch(pool)))
        return ProbePlan(
            seed=episode_seed(settings.seed, pool, number),
            steps=settings.episode_steps,
            lead_in=pace.lead_in,
            horizon=probes.test_horizon if testing else pace.follow,
            rollouts=self._setup.rollouts,
            samples=samples,
            calibration_samples=calibrating * wanted,
            # About δ's quantile of holds then lasts long enough to be seen as one.
            brief=pace.steps(LONG_HOLD_SECONDS),
            features=probes.features_in_trials if testing else probes.features,
            reward_aware=settings.reward_aware,
            moment=pace.moment,
            answers=pool.player.answers,
        )
