"""One explanation as the paper's figure or as a clip."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib import font_manager
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image, ImageDraw, ImageFont

from osf.errors import UserError
from osf.games import describe_game, fit_game
from osf.method.abilities import decider_of
from osf.method.decisions import Situation
from osf.method.explanation import Semifactual
from osf.pictures.footage import film, with_trail, without_flicker
from osf.pictures.video import FPS, Border, encode, framed
from osf.protocols import Frame
from osf.simulators.factory import borrowed_simulators

TRAIL = 10
STEPS_AFTER = 6
CLIP_SPEED = 0.5
SUFFIXES = (".json", ".png", ".pdf", ".svg", ".mp4")
PLAIN: tuple[Border, Border] = ("plain", "plain")
ENDINGS = {
    "gap": "OSF state",
    "cap": "Cap reached",
    "episode_end": "Episode ends",
    "recording_end": "Recording ends",
    "forbidden": "Action forbidden",
}


def save_explanation(explanation: Semifactual, path: str | Path) -> None:
    """Write a figure (.png, .pdf, .svg), a clip (.mp4) or the numbers (.json)."""
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"Cannot write {path}: end its name in {', '.join(SUFFIXES)}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".json":
        path.write_text(json.dumps(explanation.as_dict(), indent=2), encoding="utf-8")
    elif path.suffix.lower() == ".mp4":
        path.write_bytes(encode(_shots(explanation)))
    elif explanation.agent.spec.env == "MountainCar-v0" and not explanation.episode.has_memory:
        _phase_plot(explanation).savefig(path, dpi=200)
    else:
        _two_rows(explanation).savefig(path, dpi=200)


class _Footage:
    """Both trajectories, from a little before the query to a little after the OSF state."""

    def __init__(self, explanation: Semifactual) -> None:
        episode, query, hold = explanation.episode, explanation.query, explanation.hold
        start = max([0, query - TRAIL, *(np.flatnonzero(episode.ends[:query]) + 1).tolist()])
        original = episode.actions(start, query + hold.steps + STEPS_AFTER)
        held = original[: query - start] + [hold.action] * (hold.steps + STEPS_AFTER)
        self.rows = []
        with borrowed_simulators(explanation.agent.spec, 1) as [world]:
            self.game = fit_game(world, explanation.agent.spec.env)
            for actions in (original, held):
                episode.seek(world, start)
                self.rows.append(without_flicker([world.frame(), *film(world, actions)], self.game))
            self.per_step = world.pictures_per_step
            self.per_second = self.game.steps_per_second(world) * self.per_step
        self.query = (query - start) * self.per_step
        self.limit = self.query + hold.steps * self.per_step


def _two_rows(explanation: Semifactual) -> Figure:
    footage, steps = _Footage(explanation), explanation.hold.steps
    times = [0, round(steps / 3), round(2 * steps / 3), steps, steps + STEPS_AFTER]
    names = ["Query", "", "", ENDINGS[explanation.hold.stopped_by], "After"]
    height, width = footage.rows[0][0].shape[:2]
    figure = Figure(figsize=(11, 1.0 + 4.2 * height / width), layout="constrained")
    figure.suptitle(explanation.summary)
    everything = [picture for row in footage.rows for picture in row[:: footage.per_step]]
    background = np.quantile(everything, 0.5, axis=0, method="lower").astype(np.uint8)
    for label, pictures, axes_row in zip(
        ("Original", "OSF"), footage.rows, figure.subplots(2, 5), strict=True
    ):
        axes_row[0].set_ylabel(label, fontsize=13)
        for time, name, axes in zip(times, names, axes_row, strict=True):
            last = min(len(pictures), footage.query + time * footage.per_step + 1)
            # A piece that jumps from square to square would seem to be several.
            length = 1 if footage.game.turn_based else TRAIL
            trail = with_trail(pictures[max(0, last - length) : last], background)
            axes.imshow(trail, interpolation="nearest")
            axes.set(xticks=[], yticks=[])
            if label == "Original":
                axes.set_title(f"{name}\nt + {time}")
    return figure


def _phase_plot(explanation: Semifactual) -> Figure:
    """Mountain Car's position and velocity, over the regions of the policy's actions."""
    agent, episode, query, hold = (
        explanation.agent, explanation.episode, explanation.query, explanation.hold
    )  # fmt: skip
    game = describe_game(agent.spec.env)
    with borrowed_simulators(agent.spec, 1) as [world]:
        original = [episode.seek(world, query)]
        original += [world.step(episode.action(t)).observation for t in range(query, len(episode))]
        held = [episode.seek(world, query)]
        held += [world.step(hold.action).observation for _ in range(hold.steps)]
        labels = [game.label(answer).button for answer in game.answers_for(world.action_names)]
    grid = np.stack(np.meshgrid(np.linspace(-1.2, 0.6, 300), np.linspace(-0.07, 0.07, 300)), -1)
    decisions = decider_of(agent)([Situation(at) for at in grid.reshape(-1, 2).astype(np.float32)])
    actions = np.reshape([decision.choice for decision in decisions], grid.shape[:2])
    colours = ["#cfe6f5", "#f2f2f2", "#fbe3bd"]
    figure = Figure(figsize=(8, 4.8), layout="constrained")
    axes = figure.subplots()
    axes.imshow(
        actions, ListedColormap(colours), vmin=0, vmax=2, origin="lower", aspect="auto",
        extent=(-1.2, 0.6, -0.07, 0.07), interpolation="nearest",
    )  # fmt: skip
    axes.plot(*np.transpose(original), ".-", color="#333333", ms=3, lw=1, label="Original")
    axes.plot(*np.transpose(held), ".-", color="#d55e00", ms=5, lw=2, label="Held action")
    axes.plot(*held[0], "o", color="#f0e442", mec="black", ms=9, label="Query")
    states = np.transpose([hold.osf_observation for hold in explanation.outcomes])
    axes.plot(*states, "*", color="#0072b2", mec="white", ms=16, label=ENDINGS[hold.stopped_by])
    regions = [Patch(fc=colours[n], ec="grey", label=label) for n, label in enumerate(labels)]
    figure.legend(handles=[*axes.get_lines(), *regions], loc="outside right upper", frameon=False)
    axes.set(xlabel="Position", ylabel="Velocity", title=explanation.summary)
    return figure


def _shots(explanation: Semifactual) -> Iterator[tuple[list[Frame], int]]:
    footage = _Footage(explanation)
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 16)
    ending = ENDINGS[explanation.hold.stopped_by]

    def shot(at: int, note: str = "", borders: tuple[Border, Border] | None = None) -> list[Frame]:
        panels = []
        labels = ("Original", f"OSF: keeps {explanation.doing}")
        for row, label, border in zip(footage.rows, labels, borders or PLAIN, strict=True):
            panel = framed(row[min(at, len(row) - 1)], footage.game.enlarge, border)
            strip = Image.new("RGB", (panel.shape[1], 48), "white")
            text = label if border == "plain" else f"{label}\n{note}"
            ImageDraw.Draw(strip).multiline_text((8, 4), text, "black", font)
            panels.append(np.vstack([np.asarray(strip), panel]))
        return panels

    frames_per_picture = FPS / (footage.per_second * CLIP_SPEED)
    for at in range(max(map(len, footage.rows))):
        if at == footage.query:
            yield shot(at, "Query", ("query", "query")), FPS
        if at == footage.limit:
            yield shot(at, ending, ("plain", "limit")), FPS
        yield shot(at), round((at + 1) * frames_per_picture) - round(at * frames_per_picture)
