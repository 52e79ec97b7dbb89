"""A whole manifest: the tasks that are made from an agent's play, and those of media."""

from pathlib import Path
from typing import Any

from osf.workers import Progress
from stimuli.audit.exposure import exposure
from stimuli.bundle import Arm, Manifest, StimulusSet
from stimuli.cache import Cache, versions
from stimuli.media.clips import cache_earlier_pictures, check_media, media_tasks
from stimuli.media.device_check import make_test_card
from stimuli.settings import StimuliSettings
from stimuli.settings.inputs import Inputs
from stimuli.settings.planning import planned_tasks


def assemble_manifest(
    settings: StimuliSettings, folder: Path, inputs: Inputs, cache: Cache, progress: Progress
) -> Manifest:
    """Make the manifest. Its clips are left in the cache, under their ids."""
    notes = check_media(settings, folder)
    played = _played(settings, folder, cache, progress)
    media, sets = media_tasks(settings, folder, cache), []
    is_played = bool(played["sets"][0].tasks)  # Otherwise all sets would be the same.
    for stimuli in played["sets"] if is_played else played["sets"][:1]:
        made = stimuli.tasks | media
        in_order = {t.name: made[t.name] for t in planned_tasks(settings) if t.name in made}
        sets.append(StimulusSet(id=stimuli.id, tasks=in_order))
    conditions, test_card = [arm.name for arm in settings.conditions], None
    if not sets[0].practice_clip():
        test_card = make_test_card(any(item.clip.seconds for item in sets[0].items()), cache)
    whole = {
        "sets": sets,
        "audit": [*played["audit"], *exposure(sets, conditions)],
        "notes": [*played["notes"], *notes],
        "test_card": test_card,
        "settings": settings.without_wording(),
        "inputs": inputs.key,
        "files": inputs.files,
        "versions": versions(),
    }
    return Manifest(**played | whole)


def remake_clips(settings: StimuliSettings, folder: Path, cache: Cache, progress: Progress) -> None:
    """Draw the clips into the cache again, to mend a bundle, even from files that we now refuse."""
    _played(settings, folder, cache, progress)
    media_tasks(settings, folder, cache)
    cache_earlier_pictures(settings, folder, cache)
    for moving in (False, True):
        make_test_card(moving, cache)


def _played(
    settings: StimuliSettings, folder: Path, cache: Cache, progress: Progress
) -> dict[str, Any]:
    if settings.game:
        from stimuli.build import build_from_play, load  # It loads the emulator.

        return build_from_play(*load(settings, folder), cache, progress)
    return {
        "env": "",
        "agent": "",
        "agents": [],
        "conditions": [Arm(name=arm.name) for arm in settings.conditions],
        "answers": [],
        "stochastic": False,
        "sets": [StimulusSet(id="set1", tasks={})],
        "baselines": {},
        "audit": [],
        "notes": [],
    }
