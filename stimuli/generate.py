"""Makes a study's bundle, and replaces the one before only when the new one is whole."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from osf.errors import UserError
from osf.games import describe_game
from osf.workers import Progress, no_progress, workers
from stimuli.bundle import Manifest, NewerBundleError, clip_path, read_manifest
from stimuli.cache import Cache, write_whole
from stimuli.contact_sheet import contact_sheet
from stimuli.design import StimuliDesign
from stimuli.inputs import read_inputs
from stimuli.wording import Wording

SeenBundles = Callable[[], Mapping[str, str]]
"""Gives the digest of the bundle that the `pilot` and the `main` phase have used, if any."""


def generate(
    design: StimuliDesign,
    folder: Path,
    text: Mapping[str, str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    seen: SeenBundles = dict,
    progress: Progress = no_progress,
) -> tuple[Manifest, bool]:
    """The manifest of `folder/bundle`, and whether it is new."""
    bundle, inputs = folder / "bundle", read_inputs(design, folder)
    wording = Wording(describe_game(inputs.env, design.game_info), text)
    manifest = previous = whole_bundle(bundle)
    if manifest is None or manifest.inputs != inputs.key:
        if previous and previous.digest() == seen().get("main"):
            raise _in_use()
        # Imported here, so that an unchanged study is done in a moment.
        from stimuli.building import build
        from stimuli.cast import assemble

        cache = Cache(folder / ".cache")
        cast = assemble(design, inputs, folder)
        with workers(jobs, scheduler):
            manifest = build(cast, cache, progress)
        wording.check(manifest)
        _make_way(bundle, previous, manifest, seen())
        _install(bundle, manifest, cache)
    write_whole(bundle / "index.html", contact_sheet(manifest, wording).encode())
    return manifest, manifest is not previous


def whole_bundle(bundle: Path) -> Manifest | None:
    try:
        return read_manifest(bundle)
    except NewerBundleError:
        raise
    except UserError:
        return None


def _in_use() -> UserError:
    return UserError(
        "The main phase uses this bundle, and generating again would change it, so it stays. "
        "Undo the change to [stimuli], its agents or the installed libraries, or copy study.toml "
        "to a new folder for a new study."
    )


def _make_way(
    bundle: Path, previous: Manifest | None, manifest: Manifest, seen: Mapping[str, str]
) -> None:
    if seen.get("main", manifest.digest()) != manifest.digest():
        raise _in_use()
    if previous and manifest.digest() != previous.digest() == seen.get("pilot"):
        kept = bundle.with_name(f"bundle-{previous.digest()[:12]}")
        shutil.copytree(bundle, kept, dirs_exist_ok=True)


def _install(bundle: Path, manifest: Manifest, cache: Cache) -> None:
    """Clips are named by content, so new ones can lie beside the old until the manifest changes."""
    clips = {clip_path(bundle, clip_id): clip_id for clip_id in manifest.clip_ids()}
    for path, clip_id in clips.items():
        video = cache.get(clip_id)
        if video is None:
            raise UserError(f"{cache.folder} was changed during generation. Run generate again.")
        write_whole(path, video)
    write_whole(bundle / "manifest.json", manifest.model_dump_json(indent=1).encode())
    for stale in set((bundle / "clips").iterdir()) - clips.keys():
        stale.unlink()
