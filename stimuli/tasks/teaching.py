"""The `teaching` task: explained clips, by which participants get to know the agent."""

from stimuli.bundle import Lessons
from stimuli.record.pools import Purpose
from stimuli.render.rendered import RenderedClips
from stimuli.select.slots import Slot
from stimuli.settings.tasks import OneAgentTable, TeachingFailures
from stimuli.tasks.task import OneAgentTask


class TeachingTable(TeachingFailures, OneAgentTable):
    """Explained clips. Without `items`, it has as many as `[stimuli.teaching]`, if that is on."""


class Teaching(OneAgentTask[TeachingTable, Lessons]):
    table_class, noun = TeachingTable, "teaching clip"
    purpose, is_explained = Purpose.TEACH, True
    picks_in_round = 2

    def lesson_counts(self) -> dict[str, int]:
        return {arm.name: self.own.items for arm in self.study.conditions}

    def slots(self, set_number: int) -> list[Slot]:
        pool = self.pool(set_number)
        return self.recordings.explained_slots(
            pool, self.own.items, self.key("items"), failures=self.own.failures
        )

    def pages(self, slots: list[Slot], clips: RenderedClips) -> Lessons:
        lessons, stills = self.explained(slots, clips), self.introductions(slots, clips)
        return Lessons(**self.naming, lessons=lessons, introductions=stills)
