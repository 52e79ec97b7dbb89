"""A picture that is no game frame, such as reward bars or a tree, and stands beside the clip."""

import io
import sys
from typing import Any

import numpy as np
from PIL import Image

from osf.errors import UserError
from stimuli.bundle import Phrase, StoredFigure, clip_id_of

LONGEST_SIDE, LONGEST_ALT = 2000, 500
SHARPNESS = 2
"""The pixels that a matplotlib figure is drawn with for each of the page's, as phones have more."""


class Figure:
    """It is drawn at once, so an explainer may reuse its matplotlib figure or its array.

    `picture` is a matplotlib figure, a PIL image, or an RGB or RGBA array. `alt` says what it
    shows, for screen readers.
    """

    def __init__(self, picture: Any, alt: str | Phrase) -> None:
        if isinstance(alt, Phrase):
            words: dict[str, Any] = {"label": alt}
        elif isinstance(alt, str) and 0 < len(alt.strip()) <= LONGEST_ALT:
            words = {"alt": alt}
        else:
            raise UserError(
                f"A figure's alt must say what it shows, in up to {LONGEST_ALT} letters."
            )
        is_drawing = hasattr(picture, "savefig")
        image = _drawn(picture) if is_drawing else _as_image(picture)
        width, height = (-(-side // SHARPNESS) if is_drawing else side for side in image.size)
        on_white = Image.new("RGB", image.size, "white")
        on_white.paste(image, mask=image)
        on_white.save(file := io.BytesIO(), "PNG")
        self.content = file.getvalue()
        name = f"{clip_id_of(self.content)}.png"
        self.stored = StoredFigure(id=name, width=width, height=height, **words)


def _drawn(figure: Any) -> Image.Image:
    _check_size(*figure.get_size_inches() * figure.dpi)
    figure.savefig(file := io.BytesIO(), format="png", dpi=SHARPNESS * figure.dpi)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)  # It would keep every state's figure.
    return Image.open(file).convert("RGBA")


def _as_image(picture: Any) -> Image.Image:
    if not isinstance(picture, Image.Image):
        pixels = np.asarray(picture)
        if pixels.dtype.kind == "f" and pixels.size and 0 <= pixels.min() <= pixels.max() <= 1:
            pixels = np.rint(255 * pixels).astype(np.uint8)
        if pixels.dtype != np.uint8 or pixels.shape[2:] not in ((3,), (4,)):
            raise UserError(
                "A figure must be a matplotlib figure, a PIL image, or an RGB array of shape "
                "(height, width, 3), as uint8 or from 0 to 1."
            )
        picture = Image.fromarray(pixels)
    _check_size(*picture.size)
    return Image.Image.convert(picture, "RGBA")


def _check_size(width: float, height: float) -> None:
    if not (min(width, height) >= 1 and max(width, height) <= LONGEST_SIDE):
        raise UserError(
            f"A figure is {width:.0f} × {height:.0f} pixels, and a side may have 1 to "
            f"{LONGEST_SIDE}. One of about 360 across reads well on a phone."
        )
