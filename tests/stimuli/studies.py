"""Small studies, and what the tests read from their bundles."""

import av
import numpy as np

from stimuli.bundle import clip_path, read_manifest
from tests.commands import run

TINY = """
[stimuli]
sets = 1
episodes = 1
episode_steps = 400
{settings}
clips = {{ speed = 1.0, lead_in = 0.5, follow = 2.0, pause = 0.2 }}
teaching = {{ items = 2, spacing = 1 }}
prediction = {{ items = 6, margin_quantile = 0.3, least_cost = 0 }}
tolerance = {{ items = 0 }}
{rest}
"""


def arm(name, explainer=None, extra=""):
    return f'[[stimuli.conditions]]\nname = "{name}"\nexplainer = "{explainer or name}"\n{extra}\n'


def write_tiny(folder, rest, settings='game = "Pong"'):
    folder.mkdir(exist_ok=True)
    (folder / "study.toml").write_text(TINY.format(settings=settings, rest=rest), encoding="utf-8")
    return folder


def edit(study, old, new):
    text = (study / "study.toml").read_text(encoding="utf-8")
    assert old in text
    (study / "study.toml").write_text(text.replace(old, new, 1), encoding="utf-8")


def generated(study, *flags):
    run("generate", study, *(flags or ("--jobs", 1)))
    return read_manifest(study / "bundle")


def frames_of(study, clip):
    with av.open(str(clip_path(study / "bundle", clip.id))) as video:
        return [
            frame.to_ndarray(format="rgb24").astype(np.int16) for frame in video.decode(video=0)
        ]


def files_of(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
