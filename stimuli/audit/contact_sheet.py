"""bundle/index.html: every clip with its caption and figures, for the researcher alone."""

import jinja2

from stimuli.audit.text import cautions, listed
from stimuli.bundle import Manifest
from stimuli.wording import Wording


def contact_sheet(manifest: Manifest, wording: Wording) -> str:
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
        options=wording.options,
        listed=listed,
    )
