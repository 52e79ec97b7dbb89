"""The files that a study needs in order to be served somewhere else."""

import os
from pathlib import Path, PurePath, PureWindowsPath

import tomlkit

from osf.errors import UserError
from stimuli.bundle import Manifest, media_paths
from study_app.study import Study


def study_files(study: Study) -> dict[str, bytes]:
    """The contents, by path, of study.toml, its pages, their pictures and its includes."""
    document, files = tomlkit.parse(study.file.text), {}
    for number, page in enumerate(document.get("session", {}).get("questionnaires", [])):
        if name := page.get("include"):
            if not _stays_inside(name):
                page["include"] = f"included/{number + 1}-{PurePath(name).name}"
            files[_normal(page["include"])] = (study.folder / name).read_bytes()
    return files | page_files(study) | {"study.toml": tomlkit.dumps(document).encode()}


def page_files(study: Study) -> dict[str, bytes]:
    """The contents, by path, of the pages' Markdown and their pictures."""
    files = {}
    for page, content in zip(study.session.pages, study.read_pages().values(), strict=True):
        for name in (page.markdown, *content.paths):
            if not _stays_inside(name):
                raise UserError(
                    f"The page '{page.name}' names {name}, which would not be found in a copy of "
                    "the study. Give a path that starts in the study's folder and stays in it, "
                    "with / between folders."
                )
            files[_normal(name)] = (study.folder / name).read_bytes()
    return files


def bundle_files(study: Study, manifest: Manifest) -> dict[str, Path]:
    bundle = study.folder / "bundle"
    paths = [*media_paths(bundle, manifest), *bundle.glob("index.html"), bundle / "manifest.json"]
    return {path.relative_to(study.folder).as_posix(): path for path in paths}


def _normal(name: str) -> str:
    return PurePath(os.path.normpath(name)).as_posix()


def _stays_inside(name: str) -> bool:
    """Whether the path leads to the same file in any copy of the study, on any system."""
    if "\\" in name or PureWindowsPath(name).anchor:
        return False
    return PurePath(_normal(name)).parts[0] != ".."
