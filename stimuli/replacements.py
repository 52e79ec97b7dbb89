"""Items that could take the place of one in the bundle, for a researcher to choose from."""

from pathlib import Path
from typing import NamedTuple

from osf.workers import no_progress, workers
from stimuli.build import load, picked
from stimuli.bundle import Item
from stimuli.cache import Cache
from stimuli.render.renderer import Renderer
from stimuli.select.vetoes import Vetoes
from stimuli.settings import StimuliSettings

OFFERS = 3


class Offer(NamedTuple):
    id: str
    cards: dict[str, Item]
    """The item as each arm would see it."""
    files: dict[str, bytes]
    """Their videos and figures, by id."""
    concessions: list[str]
    """What it has in place of what its task asks for."""


def offers_for(item: str, settings: StimuliSettings, folder: Path) -> list[Offer]:
    """The best replacements. The first is the one that a plain veto gives. No bundle changes."""
    cache = Cache(folder / ".cache")
    with workers():
        recordings, slots_by_task = picked(*load(settings, folder), cache, no_progress)
        slot, slots = Vetoes(recordings.picker).replacements(item, OFFERS)
        renderer = Renderer(recordings.queries, cache)
        renderer.add(slots)
        clips = renderer.run(no_progress)
    [task] = (task for task, by_set in slots_by_task.items() if any(slot in own for own in by_set))
    offers = []
    for copy in slots:
        cards = task.in_set(slot.pool.set_number).cards(copy, clips)
        names = (name for card in cards.values() for name in card.clip.file_ids)
        files = {name: cache.get(name) or b"" for name in names}
        offers.append(Offer(copy.state.id, cards, files, copy.concessions))
    return offers
