"""Generates a study's bundle, with what its sessions and its database have to say about it."""

from functools import partial
from typing import NamedTuple

from analysis.formats import counted
from osf.workers import Progress
from stimuli.bundle import Manifest
from stimuli.cache import Cache, key_of
from stimuli.generate import generate, manifest_if_any
from study_app.design.length import expected_minutes
from study_app.store.phases import bundles_in_use
from study_app.study import Study


class Generated(NamedTuple):
    manifest: Manifest
    done: str
    """What happened to the bundle, in words."""
    power: str


def generate_study(
    study: Study,
    database: str | None,
    progress: Progress,
    jobs: int | None = None,
    scheduler: str | None = None,
    renew: bool = False,
) -> Generated:
    remark = partial(_remembered_power, study)
    before = manifest_if_any(study.folder / "bundle")
    with study.pointing_into_file():
        manifest, change = generate(
            study.stimuli,
            study.folder,
            study.session.text,
            jobs=jobs,
            scheduler=scheduler,
            seen=partial(bundles_in_use, study, database),
            progress=progress,
            renew=renew,
            remark=remark,
            minutes=partial(expected_minutes, study),
        )
    done = {
        "made": _clips_made(before, manifest),
        "mended": "Mended the clips that were missing or damaged",
        "unchanged": "Nothing has changed",
        "frozen": "Nothing has changed: the main phase uses this bundle, so it stays as it is",
        "piloted": "Nothing has changed: pilots saw this bundle, which other versions made, so it "
        "keeps its trials. For today's, run `generate` with --renew",
    }[change]
    return Generated(manifest, done, remark(manifest))


def _remembered_power(study: Study, manifest: Manifest) -> str:
    """The statement of power. Loading its libraries would double the time of an unchanged study."""
    cache = Cache(study.folder / ".cache")
    # The session has the included questionnaires, which the file's text lacks.
    key = key_of("power", study.file.text, study.session, manifest.stored())
    if (known := cache.get(key)) is None:
        from study_app.design.planned_power import power_statement

        cache.put(key, known := power_statement(study, manifest).encode())
    return known.decode()


def _clips_made(before: Manifest | None, after: Manifest) -> str:
    """How many of a bundle's clips are new, and how many the one before had too."""
    kept = after.clip_ids() & before.clip_ids() if before else set()
    new = after.clip_ids() - kept
    if not kept:
        return f"Made {counted(len(new), 'clip')}"
    return f"Made {counted(len(new), 'new clip')}, and kept {len(kept):,}"
