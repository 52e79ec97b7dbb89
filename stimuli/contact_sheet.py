"""bundle/index.html: every clip with its caption and figures, for the researcher alone."""

import jinja2

from stimuli.bundle import Finding, Manifest
from stimuli.wording import Wording


def contact_sheet(manifest: Manifest, wording: Wording) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stimuli", "sheet"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template("index.html").render(
        manifest=manifest, say=wording.say, label=wording.game.label, listed=listed
    )


def listed(figures: dict[str, float]) -> str:
    """Figures as one readable line."""
    return ", ".join(
        f"{name.replace('_', ' ')} {value:{'.0f' if abs(value) >= 100 else '.3g'}}"
        for name, value in figures.items()
    )


def audit_lines(findings: list[Finding]) -> list[str]:
    width = max(len(finding.check) for finding in findings)
    return [f"{finding.check:{width}}  {listed(finding.figures)}" for finding in findings]
