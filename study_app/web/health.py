"""Whether the server's files still let a participant finish, and their answers be stored."""

import logging
import tempfile
from functools import cached_property
from pathlib import Path

from osf.whole_files import write_whole
from stimuli.bundle import clip_path, damaged_clips_error, is_whole_clip, poster_path, set_aside
from stimuli.media.metadata import holds_only_pixels
from stimuli.media.pictures import without_metadata
from study_app.design import Design
from study_app.store import phases
from study_app.store.database import Database, UnavailableError

_log = logging.getLogger(__name__)


class ServedClips:
    """A design's clips on the disk. Each is hashed again only when its file changes."""

    def __init__(self, design: Design, folder: Path) -> None:
        self.ids = design.manifest.clip_ids()
        self._bundle = (folder / "bundle").absolute()
        bundles = (self._bundle, set_aside(self._bundle, design.bundle_hash))
        self._places = {i: [clip_path(bundle, i) for bundle in bundles] for i in sorted(self.ids)}
        self._verified: dict[Path, tuple[int, ...]] = {}
        self._with_metadata: set[Path] = set()

    def path(self, clip_id: str) -> Path | None:
        """The file to send. None if there is no undamaged copy."""
        path = next(filter(self._is_whole, self._places[clip_id]), None)
        return self._plain_copy(path) if path and path in self._with_metadata else path

    def poster(self, clip_id: str) -> Path | None:
        """The picture of a video's first frame, if the bundle has one."""
        video = self.path(clip_id) if clip_id in self.ids else None
        poster = video and poster_path(video.parents[1], clip_id)
        return poster if poster and poster.is_file() else None

    def fault(self) -> str | None:
        damaged = [clip_id for clip_id in self._places if self.path(clip_id) is None]
        return str(damaged_clips_error(self._bundle, damaged)) if damaged else None

    def _is_whole(self, path: Path) -> bool:
        try:
            status = path.stat()
        except OSError:
            return False
        # On Windows, ctime is when the file was created.
        version = status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns
        if self._verified.get(path) != version:
            if not is_whole_clip(path):
                return False
            if path.suffix != ".mp4" and not holds_only_pixels(path.read_bytes()):
                self._with_metadata.add(path)
            self._verified[path] = version
        return True

    def _plain_copy(self, picture: Path) -> Path:
        """A copy without metadata. An earlier release's bundle must itself keep its hash."""
        copy = Path(self._copies.name, picture.name)
        if not copy.is_file():
            write_whole(copy, without_metadata(picture.name, picture.read_bytes()))
        return copy

    @cached_property
    def _copies(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="osf-study-pictures-")


class Health:
    """Finds what keeps answers from being stored, as a sentence for each part at fault."""

    def __init__(self, database: Database, secret: str, clips: ServedClips) -> None:
        self._database, self._secret, self._clips = database, secret, clips
        self._logged: set[str] = set()

    def file_faults(self) -> dict[str, str]:
        """Faults of the disk and the clips. This is quick enough to ask before each enrolment."""
        faults = {}
        try:
            self._database.check_room()
        except UnavailableError as error:
            faults["database"] = str(error)
        if fault := self._clips.fault():
            faults["clips"] = fault
        self._log_new(faults)
        return faults

    def faults(self) -> dict[str, str]:
        """All faults. It tries a write, since a database that can be read may store nothing."""
        faults = self.file_faults()
        if "database" not in faults and (fault := self._write_fault()):
            faults["database"] = fault
            _log.error("%s", fault)
        return faults

    def _write_fault(self) -> str | None:
        try:
            with self._database.write() as connection:
                if phases.read_state(connection).secret != self._secret:
                    return (
                        f"{self._database.name} is no longer the database that this server "
                        "opened. Restore that one, and start the server again."
                    )
                phases.try_a_write(connection)
        except UnavailableError as error:
            return str(error)
        return None

    def _log_new(self, faults: dict[str, str]) -> None:
        for part in faults.keys() - self._logged:
            _log.error("Nobody new is enrolled. %s", faults[part])
        self._logged = set(faults)
