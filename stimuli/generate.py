"""Makes a study's bundle, and replaces the one before only when the new one is whole."""

import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from osf.errors import UserError, writing_to
from osf.games import describe_game
from osf.whole_files import write_whole
from osf.workers import Progress, no_progress, workers
from stimuli.audit.contact_sheet import contact_sheet
from stimuli.audit.exposure import with_session_length
from stimuli.audit.text import cautions
from stimuli.audit.words import with_word_counts
from stimuli.bundle import (
    BundleError,
    Manifest,
    clip_path,
    damaged_clips,
    media_paths,
    read_manifest_file,
    set_aside,
    still_path,
)
from stimuli.bundle.wording import Wording, text_for, with_named_tasks
from stimuli.cache import Cache, versions
from stimuli.settings import SettingError, StimuliSettings
from stimuli.settings.inputs import Inputs, read_inputs
from stimuli.settings.public_names import public_names

# Our clips, with their pictures and unfinished files. Anything else is the researcher's.
_NAMED_BY_CONTENT = re.compile(r"\.?[0-9a-f]{32}\.")
SeenBundles = Callable[[], Mapping[str, str]]
"""Gives the hashes of the bundles that participants have seen, by phase."""
Change = Literal["made", "mended", "unchanged", "frozen", "piloted"]


def generate(
    settings: StimuliSettings,
    folder: Path,
    text: Mapping[str, str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    seen: SeenBundles = dict,
    progress: Progress = no_progress,
    renew: bool = False,
    remark: Callable[[Manifest], str] = lambda manifest: "",
    minutes: Callable[[Manifest], float] | None = None,
) -> tuple[Manifest, Change]:
    """The manifest of `folder/bundle`, and what was done to the bundle.

    `remark` gives a sentence for the contact sheet's audit. `minutes` gives a session's length,
    which depends on its pages too.
    """
    bundle, cache = folder / "bundle", Cache(folder / ".cache")

    def as_worded(manifest: Manifest) -> Manifest:
        """With the audit's figures that change without a new bundle."""
        counted = with_word_counts(manifest, wording_of(manifest, settings, text))
        return with_session_length(counted, minutes(counted)) if minutes else counted

    def build() -> Manifest:
        # Imported here, so that an unchanged study is done in a moment.
        from stimuli.assemble import assemble_manifest

        inputs = read_inputs(settings, folder)
        with workers(jobs, scheduler):
            made = assemble_manifest(settings, folder, inputs, cache, progress)
        return as_worded(made)

    def remake() -> None:
        from stimuli.assemble import remake_clips

        with workers(jobs, scheduler):
            remake_clips(settings, folder, cache, progress)

    def sheet_of(manifest: Manifest) -> bytes:
        wording = wording_of(manifest, settings, text)
        wording.check(manifest)
        return contact_sheet(manifest, wording, remark(manifest)).encode()

    previous = manifest_if_any(bundle)
    if previous and previous.sha256 == seen().get("main"):
        if changed := settings.changed_since(previous.settings, previous.stated):
            raise _in_use(f"Undo the change to stimuli.{changed[0]}")
        return previous, "mended" if _mend(bundle, previous, cache, remake) else "frozen"
    inputs = read_inputs(settings, folder)
    if previous and not renew and keeps_piloted_trials(previous, settings, inputs, seen()):
        return previous, "mended" if _mend(bundle, previous, cache, remake) else "piloted"
    if previous and previous.inputs == inputs.key:
        previous = as_worded(previous)
        mended = _mend(bundle, previous, cache, remake)
        write_whole(bundle / "index.html", sheet_of(previous))
        return previous, "mended" if mended else "unchanged"
    manifest = build()
    if settings.strict and (notes := cautions(manifest)):
        raise SettingError(("strict",), "\n".join(["The audit has notes:", *notes]))
    sheet = sheet_of(manifest)
    _make_way(bundle, previous, manifest, seen())
    _install(bundle, manifest, cache)
    write_whole(bundle / "index.html", sheet)
    return manifest, "made"


def wording_of(manifest: Manifest, settings: StimuliSettings, text: Mapping[str, str]) -> Wording:
    own_text = with_named_tasks({**text_for(manifest), **text}, manifest.kinds())
    return Wording(
        describe_game(manifest.env, settings.game_info, manifest.is_continuous), own_text
    )


def changed_inputs(manifest: Manifest, settings: StimuliSettings, folder: Path) -> list[str]:
    """What is no longer as it was for this bundle, apart from the libraries."""
    if keys := settings.changed_since(manifest.settings, manifest.stated):
        return keys
    try:
        inputs = read_inputs(settings, folder)
    except SettingError as error:
        return [str(error)]
    return _changed_files(manifest, inputs)


def changed_private_files(manifest: Manifest, settings: StimuliSettings, folder: Path) -> list[str]:
    """The changed files among those outside the study, whose public names could hide a change."""
    with suppress(SettingError):  # They may be on another machine.
        if public_names(settings):
            return _changed_files(manifest, read_inputs(settings, folder))
    return []


def _changed_files(manifest: Manifest, inputs: Inputs) -> list[str]:
    agents = [name for name, sha256 in _weights(manifest).items() if inputs.agents[name] != sha256]
    is_same = inputs.key == manifest.inputs or manifest.versions != versions()
    if manifest.files:
        is_same = inputs.files == manifest.files
    return agents or ([] if is_same else ["a file that the study names"])


def keeps_piloted_trials(
    manifest: Manifest, settings: StimuliSettings, inputs: Inputs, seen: Mapping[str, str]
) -> bool:
    """Whether pilots have seen a bundle that other versions made, and the study is still theirs."""
    return (
        manifest.sha256 == seen.get("pilot")
        and manifest.versions != versions()
        and not settings.changed_since(manifest.settings, manifest.stated)
        and not _changed_files(manifest, inputs)
    )


def _weights(manifest: Manifest) -> dict[str, str]:
    """Each agent's SHA-256 by its public name. An earlier release stored whole paths."""
    names = public_names(StimuliSettings.model_validate(manifest.settings))
    return {names.get(agent.name, agent.name): agent.sha256 for agent in manifest.agents}


def manifest_if_any(bundle: Path) -> Manifest | None:
    try:
        return read_manifest_file(bundle)
    except BundleError:
        return None


def _in_use(way_back: str) -> UserError:
    return UserError(
        "The main phase uses this bundle, and generating again would change it, so it stays. "
        f"{way_back}, or copy study.toml to a new folder for a new study. If nobody has taken "
        "part in the main phase, `osf-study freeze --undo` goes back to the pilot."
    )


def _mend(bundle: Path, manifest: Manifest, cache: Cache, remake: Callable[[], None]) -> bool:
    """Replace lost or damaged clips by the very same bytes. False if there are none."""
    damaged = damaged_clips(bundle, manifest)
    if not all(map(cache.get, damaged)):
        remake()
    _copy_clips(damaged, cache, bundle)
    return bool(damaged)


def _make_way(
    bundle: Path, previous: Manifest | None, manifest: Manifest, seen: Mapping[str, str]
) -> None:
    if seen.get("main", manifest.sha256) != manifest.sha256:
        raise _in_use(f"Restore {bundle} from a backup")
    if previous and previous.sha256 != manifest.sha256 and previous.sha256 in seen.values():
        kept = set_aside(bundle, previous.sha256)
        with writing_to(kept):
            shutil.copytree(bundle, kept, dirs_exist_ok=True)


def _install(bundle: Path, manifest: Manifest, cache: Cache) -> None:
    """Write a new bundle. Its clips lie beside the old ones until the manifest is replaced."""
    from stimuli.bundle.frames import add_posters

    _copy_clips(manifest.clip_ids(), cache, bundle)
    add_posters(bundle, manifest.clip_ids())
    write_whole(bundle / "manifest.json", manifest.stored())
    wanted = set(media_paths(bundle, manifest))
    for folder in ("clips", "stills", "posters"):
        for stale in {*bundle.glob(f"{folder}/*")} - wanted:
            if _NAMED_BY_CONTENT.match(stale.name):
                stale.unlink()


def _copy_clips(clip_ids: Iterable[str], cache: Cache, bundle: Path) -> None:
    for clip_id in clip_ids:
        video = cache.get(clip_id)
        if video is None:
            raise UserError(
                f"{clip_path(bundle, clip_id)} cannot be made again byte for byte: this machine, "
                "its libraries or the agents differ from those that made it. Restore it from a "
                f"backup, or before the main phase, delete {bundle} and generate again."
            )
        write_whole(clip_path(bundle, clip_id), video)
        if still := cache.get(f"{clip_id}-still"):
            write_whole(still_path(bundle, clip_id), still)
