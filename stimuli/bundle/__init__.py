"""A bundle is what `generate` makes: manifest.json and the clips."""
# ruff: noqa: F401
# mypy: implicit-reexport

from stimuli.bundle.files import (
    BundleError,
    clip_id_of,
    clip_name,
    clip_path,
    damaged_clips,
    damaged_clips_error,
    is_whole_clip,
    media_paths,
    poster_path,
    read_manifest,
    read_manifest_file,
    set_aside,
    still_path,
)
from stimuli.bundle.items import (
    AgentComparison,
    Clip,
    Cue,
    Difficulty,
    ExplainedItem,
    Item,
    Marker,
    Phrase,
    StoredFigure,
    Trial,
)
from stimuli.bundle.manifest import AgentRecord, Arm, DryRun, Finding, Manifest, StimulusSet
from stimuli.bundle.pages import Comparisons, Lessons, TaskPages, Trials
