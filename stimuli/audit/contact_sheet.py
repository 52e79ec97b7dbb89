"""bundle/index.html: every clip with its caption and figures, for the researcher alone."""

import tomllib
from functools import cache
from pathlib import Path

import jinja2

from stimuli.audit.text import cautions, listed, q_values_text, row_text
from stimuli.bundle import Manifest
from stimuli.bundle.wording import Wording


def contact_sheet(manifest: Manifest, wording: Wording, remark: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stimuli.audit", "sheet"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template("index.html").render(
        manifest=manifest,
        cautions=cautions(manifest),
        say=wording.say,
        label=wording.game.label,
        alt=wording.alt,
        options=wording.options,
        listed=listed,
        q_values=q_values_text,
        row_text=row_text,
        remark=remark,
        measure_lines=measure_lines,
        legend=measure_meanings(manifest),
    )


def measure_lines(measures: dict[str, float]) -> list[str]:
    """Each measure as text, with its unit if we know one."""
    lines = []
    for name, value in measures.items():
        unit = _measures().get(name, {}).get("unit", "")
        if value == 1 and not unit.startswith("of "):
            unit = unit.removesuffix("s")
        lines.append(f"{listed({name: value})} {unit}")
    return [line.strip() for line in lines]


def measure_meanings(manifest: Manifest) -> dict[str, str]:
    used = {
        name for stimuli in manifest.sets for item in stimuli.explained() for name in item.measures
    }
    return {name: about["meaning"] for name, about in _measures().items() if name in used}


@cache
def _measures() -> dict[str, dict[str, str]]:
    return tomllib.loads(
        (Path(__file__).parent / "sheet/measures.toml").read_text(encoding="utf-8")
    )
