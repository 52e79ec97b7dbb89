"""The `media` task: the researcher's own pictures and videos, as lessons for each arm."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from osf.errors import Fault, suggest
from osf.sections import Section
from stimuli.bundle import Clip, ExplainedItem, Lessons, Phrase
from stimuli.settings import KeyPath
from stimuli.settings.planning import ARM_NAMES, AnyTask, OwnText, PlannedTask
from stimuli.settings.tasks import TaskTable

EVERY_ARM = "*"


class MediaFile(Section):
    file: str = Field(description="A picture or a video in the study's folder.")
    caption: str = Field("", max_length=2000, description="Text beside it.")
    alt: str = Field("", max_length=500, description="What a picture shows, for screen readers.")

    @model_validator(mode="before")
    @classmethod
    def _from_a_path(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given


class MediaTable(TaskTable):
    """Your own pictures and videos."""

    files: dict[str, Annotated[list[MediaFile], Field(max_length=100)]] = Field(
        {},
        description="By condition, a list of paths or of tables with `file`, `caption` and `alt`. "
        '`"*"` stands for all other conditions, and a plain list is for all.',
    )
    shuffle: bool = Field(False, description="Show them in an order of each participant's own.")

    @field_validator("files", mode="before")
    @classmethod
    def _for_every_arm(cls, given: Any) -> Any:
        return {EVERY_ARM: given} if isinstance(given, list) else given

    @model_validator(mode="after")
    def _has_files(self) -> Self:
        if not any(self.files.values()):
            raise ValueError('give its files, such as files = { none = ["a.png"] }')
        return self


class Media(PlannedTask[MediaTable]):
    table_class, noun, is_media = MediaTable, "media item", True

    @classmethod
    def unused_text(cls, kind: str, tasks: Sequence[AnyTask], is_reordered: bool) -> list[str]:
        return [] if any(task.is_media for task in tasks) else [f"{kind}.", "picture."]

    def faults(self) -> Iterator[Fault]:
        arms, named = [arm.name for arm in self.study.conditions], self.own.files
        key = "stimuli", *self.key("files")
        for name in named:
            if name not in (*arms, EVERY_ARM):
                problem = f"there is no condition '{name}'. {suggest(name, arms)}"
                yield Fault((*key, name), problem, [ARM_NAMES], name)
        if EVERY_ARM not in named and (left_out := [arm for arm in arms if arm not in named]):
            problem = f"'{left_out[0]}' has no files. Give it some, or [] to show it none."
            yield Fault(key, problem, [key, ARM_NAMES])

    @property
    def files_by_arm(self) -> dict[str, list[MediaFile]]:
        others = self.own.files.get(EVERY_ARM, [])
        return {arm.name: self.own.files.get(arm.name, others) for arm in self.study.conditions}

    def differs_between(self, conditions: Sequence[str]) -> bool:
        first, *others = (self.files_by_arm[name] for name in conditions)
        return any(files != first for files in others)

    def lesson_counts(self) -> dict[str, int]:
        return {arm: len(files) for arm, files in self.files_by_arm.items()}

    def file_keys(self) -> Iterator[tuple[str, KeyPath]]:
        is_plain_list = list(self.own.files) == [EVERY_ARM]
        for arm, files in self.own.files.items():
            key = self.key("files") if is_plain_list else self.key("files", arm)
            yield from ((media.file, (*key, place)) for place, media in enumerate(files))

    def files_shown_in(self, condition: str) -> list[str]:
        return [media.file for media in self.files_by_arm[condition]]

    def own_texts(self) -> Iterator[OwnText]:
        what = f"the captions and alt texts of '{self.name}'"
        for media in (media for files in self.own.files.values() for media in files):
            yield from (OwnText(self.key("files"), what, t) for t in (media.caption, media.alt))

    def pages(self, clips: Mapping[str, Clip]) -> Lessons:
        """`clips` has the clip of each file."""

        def item(number: int, media: MediaFile) -> ExplainedItem:
            return ExplainedItem(
                id=f"{self.name}-{number}",
                clip=clips[media.file].model_copy(update={"alt": media.alt or None}),
                caption=Phrase(key=f"{self.name}.caption", values={"caption": media.caption}),
            )

        lessons = {
            arm: [item(number, media) for number, media in enumerate(files, 1)]
            for arm, files in self.files_by_arm.items()
        }
        return Lessons(**self.naming, lessons=lessons, keeps_order=not self.own.shuffle)
