"""What differs between two bundles of a study."""

from collections.abc import Iterator
from dataclasses import dataclass

from stimuli.audit.text import row_text
from stimuli.bundle import Item, Manifest


@dataclass(frozen=True)
class Changes:
    before: Manifest
    after: Manifest

    def added(self) -> list[str]:
        return sorted(_items(self.after).keys() - _items(self.before))

    def removed(self) -> list[str]:
        return sorted(_items(self.before).keys() - _items(self.after))

    def altered(self) -> list[str]:
        """The items that kept their state, but have another clip, caption or key."""
        before, after = _items(self.before), _items(self.after)
        return sorted(item for item in after.keys() & before if after[item] != before[item])

    def lines(self) -> Iterator[str]:
        added, removed = self.added(), self.removed()
        for vetoed, replacement in self.after.replaced.items():
            if vetoed in removed and replacement in added:
                yield f"{replacement} replaces {vetoed}"
                added.remove(replacement)
                removed.remove(vetoed)
        for label, ids in {"New": added, "Gone": removed, "Altered": self.altered()}.items():
            if ids:
                yield f"{label} ({len(ids)}): {', '.join(ids)}"
        before, after = _audit(self.before), _audit(self.after)
        for check in before | after:
            was, now = before.get(check, "absent"), after.get(check, "absent")
            if was != now:
                yield f"{check}\n  was {was}\n  now {now}"


def _items(manifest: Manifest) -> dict[str, list[Item]]:
    """A manifest's items by id. An id has one item for each arm that shows it."""
    items: dict[str, list[Item]] = {}
    for item in manifest.items():
        items.setdefault(item.id, []).append(item)
    return items


def _audit(manifest: Manifest) -> dict[str, str]:
    return {finding.check: row_text(finding) for finding in manifest.audit}
