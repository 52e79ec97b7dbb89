"""Turns picked states into clips, on the workers, unless the cache has them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from osf.plugins import running_plugin
from osf.workers import Progress, run_units
from stimuli.cache import Cache, key_of
from stimuli.explainers import Query
from stimuli.explainers.loading import ArmExplainer
from stimuli.explainers.queries import Queries
from stimuli.record.pools import Recording
from stimuli.render.clips import Drawn, explanation_clip, legend_of, trial_clip, trial_ending
from stimuli.render.introduction import introduction_of
from stimuli.render.rendered import Place, Rendered, RenderedClips
from stimuli.select.slots import Slot

CLIPS_PER_UNIT = 4
Files = dict[str, bytes]
"""What a clip leaves in the cache, by name."""


@dataclass(frozen=True)
class _Job:
    """One clip to draw: an arm's explanation, or without an arm, a trial."""

    query: Query
    arm: ArmExplainer | None = None
    trial: Query | None = None
    """The trial that the explanation leads up to."""
    names_action: bool = False


class Renderer:
    """Draws clips: `add` the slots, and then `run`."""

    def __init__(self, queries: Queries, cache: Cache) -> None:
        self._queries, self._cache = queries, cache
        self._keys: dict[Place, str] = {}
        self._jobs: dict[str, tuple[Recording, _Job]] = {}

    def add(self, slots: Sequence[Slot]) -> None:
        queries = self._queries
        for slot in slots:
            plain = queries.plain(slot.state)
            if slot.selection is None:
                self._add(Place(slot), _Job(plain, names_action=slot.names_action))
            for arm in queries.arms:
                name = arm.condition.name
                if arm.condition.selection == slot.selection or slot.has_feedback:
                    self._add(Place(slot, name), _Job(queries.at(slot.state, arm), arm))
                if slot.is_explained:
                    job = _Job(
                        queries.leading_up_to(slot.state, arm), arm, plain, slot.names_action
                    )
                    self._add(Place(slot, name, leads_up=True), job)

    def run(self, progress: Progress) -> RenderedClips:
        done, by_episode = {}, defaultdict(list)
        for key, (recording, _) in self._jobs.items():
            if found := self._stored(key):
                done[key] = found
            else:
                by_episode[recording].append(key)
        # Clips of one episode travel together, so that a worker replays it once at most.
        batches = [
            keys[start : start + CLIPS_PER_UNIT]
            for keys in by_episode.values()
            for start in range(0, len(keys), CLIPS_PER_UNIT)
        ]
        batches.sort(key=lambda keys: self._jobs[keys[0]][1].arm is None)  # Slow ones first.
        units = [partial(_render_all, [self._jobs[key][1] for key in keys]) for keys in batches]
        for index, results in run_units("Drawing clips", units, progress):
            for key, (rendered, files) in zip(batches[index], results, strict=True):
                for name, content in files.items():
                    self._cache.put(name, content)
                self._cache.put(key, rendered.model_dump_json().encode())
                done[key] = rendered
        return {where: done[key] for where, key in self._keys.items()}

    def _stored(self, key: str) -> Rendered | None:
        if not (stored := self._cache.get(key)):
            return None
        found = Rendered.model_validate_json(stored)
        names = (
            name for clip in (found.clip, found.introduction) if clip for name in clip.file_ids
        )
        return found if all(map(self._cache.get, names)) else None

    def _add(self, place: Place, job: _Job) -> None:
        state = place.slot.state
        asked = self._queries.key(state.player, job.query, job.arm)
        key = self._keys[place] = key_of(asked, job.names_action, place.leads_up)
        self._jobs.setdefault(key, (state.recording, job))


def _render_all(jobs: Sequence[_Job]) -> list[tuple[Rendered, Files]]:
    return [_render(job) for job in jobs]


def _render(job: _Job) -> tuple[Rendered, Files]:
    query = job.query
    if job.arm is None:
        drawn = trial_clip(query, job.names_action)
        return Rendered(clip=drawn.clip, filmed=sorted(query.filmed)), _files(drawn)
    explanation = job.arm.explained(query)
    ending = trial_ending(job.trial, job.names_action) if job.trial else None
    with running_plugin(job.arm.condition.explainer):  # What it returned may fail only here.
        drawn = explanation_clip(query, explanation, ending)
        introduction = introduction_of(drawn, explanation)
        rendered = Rendered(
            clip=drawn.clip,
            caption=explanation.caption,
            measures=explanation.measures | {"shows": float(bool(explanation.shows))},
            legend=legend_of(query, explanation),
            introduction=introduction.clip,
            contrast=introduction.contrast,
            filmed=sorted(query.filmed),
        )
    figures = {figure.stored.id: figure.content for figure in explanation.figures}
    return rendered, _files(drawn) | figures | {introduction.clip.id: introduction.picture}


def _files(drawn: Drawn) -> Files:
    return {drawn.clip.id: drawn.video, f"{drawn.clip.id}-still": drawn.still}
