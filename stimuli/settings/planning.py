"""The tasks that a study's file asks for, and what is known of each before it is made."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from osf.errors import Fault
from stimuli.settings import KeyPath, StimuliSettings
from stimuli.settings.tasks import SECTIONS, TASKS, TaskTable

Table = TypeVar("Table", bound=TaskTable)
TASK_KEYS = ["stimuli.game", "stimuli.tasks", *(f"stimuli.{key}" for key in SECTIONS.values())]
"""The keys that decide which tasks a study has, for a fault to rest on."""
ARM_NAMES = "stimuli.conditions.*.name"


class OwnText(NamedTuple):
    """Words of the researcher's, under [stimuli], that participants read."""

    key: KeyPath
    what: str
    text: str


class PlannedTask(Generic[Table]):
    """One task of a study. Each kind is a subclass, which `TASKS` lists.

    Reading study.toml imports every kind, also on a host. So a kind's file must import neither
    the emulator nor any other library that only generating needs.
    """

    table_class: ClassVar[type[TaskTable]]
    noun: ClassVar[str]
    """What reports call one of its items."""
    label: ClassVar[str] = ""
    """The start of its outcome's label, where its name is its kind. Default: that name."""
    has_trials: ClassVar[bool] = False
    has_practice: ClassVar[bool] = False
    signal: ClassVar[str | None] = None
    """The one of two answers that counts as a hit or a false alarm, if d′ is reported."""
    gives_partial_credit: ClassVar[bool] = False
    asks_for_next_move: ClassVar[bool] = False
    """Our default instructions and quiz then speak of predicting."""
    is_media: ClassVar[bool] = False
    """Whether it shows the researcher's own files, and so needs no game."""

    def __init__(self, table: Table, study: StimuliSettings, place: KeyPath) -> None:
        self.name, self.kind, self.study, self.place = table.name, table.kind, study, place
        self.section = SECTIONS.get(self.kind, "")
        self.own = self.with_defaults(table)
        """The task's settings, with its kind's defaults filled in."""

    @classmethod
    def built_in_table(cls, kind: str, study: StimuliSettings) -> TaskTable | None:
        """The table that a built-in task's section stands for, or None if that switches it off."""
        is_on = getattr(study, SECTIONS[kind]).items
        return cls.table_class(name=kind, kind=kind) if is_on else None

    @classmethod
    def unused_text(cls, kind: str, tasks: Sequence["AnyTask"], is_reordered: bool) -> list[str]:
        """The starts of its kind's text keys that a study of these tasks need not translate."""
        return [] if kind in SECTIONS or any(task.kind == kind for task in tasks) else [f"{kind}."]

    def with_defaults(self, table: Table) -> Table:
        """The table, with its section's value for each key that it leaves out."""
        section = dict(getattr(self.study, self.section)) if self.section else {}
        unstated = section.keys() & type(table).model_fields.keys() - table.model_fields_set
        if not section.get("items"):  # A section that is switched off still gives its other keys.
            unstated.discard("items")
        return table.model_copy(update={key: section[key] for key in unstated})

    def faults(self) -> Iterator[Fault]:
        """Mistakes that its table cannot show alone, as it lacks the rest of the study."""
        return iter(())

    def fault(self, problem: str) -> Fault:
        """A mistake in how its keys fit together."""
        key = "stimuli", *self.place
        return Fault(key, problem, rests_on=[key, ("stimuli", self.section)])

    def key(self, *key: str | int) -> KeyPath:
        """Where one of its keys is under [stimuli]."""
        return *self.place, *key

    def agent_keys(self) -> Iterator[tuple[str, KeyPath]]:
        """Each agent that it names, and where."""
        return iter(())

    def file_keys(self) -> Iterator[tuple[str, KeyPath]]:
        """Each picture or video that it names, and where."""
        return iter(())

    def files_shown_in(self, condition: str) -> list[str]:
        return []

    def own_texts(self) -> Iterator[OwnText]:
        return iter(())

    def lesson_counts(self) -> dict[str, int]:
        """How many items each condition looks at. Empty for a task that asks its own questions."""
        return {}

    @property
    def agent(self) -> str:
        """The one agent whose play its first set shows. Empty for media and for comparisons."""
        return ""

    @property
    def scored_items(self) -> int:
        return 0

    @property
    def is_explained(self) -> bool:
        """Whether it shows clips by each arm's explainer."""
        return False

    @property
    def teaches(self) -> bool:
        """Whether it is made of explained clips alone."""
        return self.is_explained and bool(self.lesson_counts())

    def differs_between(self, conditions: Sequence[str]) -> bool:
        return self.is_explained and len(conditions) > 1

    @property
    def is_built_in(self) -> bool:
        """Whether its section asks for it, and no table of [[stimuli.tasks]]."""
        return self.place == (self.section,)

    @property
    def how_to_remove(self) -> str:
        return f"set {self.section}.items = 0" if self.is_built_in else "remove that task"

    @property
    def naming(self) -> dict[str, Any]:
        """The `kind`, `label` and `noun` of its stored pages."""
        label = self.label if self.label and self.name == self.kind else self.name.capitalize()
        return {"kind": self.kind, "label": label, "noun": self.noun}


AnyTask = PlannedTask[Any]


def task_classes() -> dict[str, type[AnyTask]]:
    return {kind: resolve_name(name) for kind, name in TASKS.items()}


def planned_tasks(settings: StimuliSettings) -> list[AnyTask]:
    """The built-in tasks that are switched on, and then those of [[stimuli.tasks]]."""
    classes, tasks = task_classes(), _built_in_tasks(settings) if settings.game else []
    for number, table in enumerate(settings.tasks):
        tasks.append(classes[table.kind](table, settings, ("tasks", number)))
    return tasks


def _built_in_tasks(settings: StimuliSettings) -> list[AnyTask]:
    return [
        task_class(table, settings, (SECTIONS[kind],))
        for kind, task_class in task_classes().items()
        if kind in SECTIONS and (table := task_class.built_in_table(kind, settings))
    ]


def agent_keys(settings: StimuliSettings) -> dict[str, KeyPath]:
    """Every agent as the study names it, the explained one first, with where it is first named."""
    place: KeyPath = ("agents",) if settings.agents else ("agent",)
    keys = dict.fromkeys(settings.agents_in_turn if settings.game else (), place)
    for name, key in (pair for task in planned_tasks(settings) for pair in task.agent_keys()):
        keys.setdefault(name, key)
    return keys


def media_keys(settings: StimuliSettings) -> dict[str, KeyPath]:
    """Every picture and video of the researcher's, with where it is first named."""
    keys: dict[str, KeyPath] = {}
    for name, key in (pair for task in planned_tasks(settings) for pair in task.file_keys()):
        keys.setdefault(name, key)
    return keys


def own_texts(settings: StimuliSettings) -> list[OwnText]:
    return [own for task in planned_tasks(settings) for own in task.own_texts() if own.text]


def task_faults(settings: StimuliSettings) -> Iterator[Fault]:
    """Tasks that do not fit together, or lack what they are made from."""
    tasks, names = planned_tasks(settings), set()
    if not settings.game:
        stated = [t for t in _built_in_tasks(settings) if t.section in settings.model_fields_set]
        if stated or not tasks or not all(task.is_media for task in tasks):
            problem = "this is missing; add it. Only a study of media tasks alone needs no game."
            yield Fault(("stimuli", "game"), problem, TASK_KEYS)
    elif not tasks:
        problem = "every task is switched off. Give one some items."
        yield Fault(("stimuli", "tasks"), problem, TASK_KEYS)
    for task in tasks:
        if task.name.casefold() in names or (task.name in TASKS and task.name != task.kind):
            problem = f"'{task.name}' is another task's name. Rename it."
            yield Fault(("stimuli", *task.key("name")), problem)
        names.add(task.name.casefold())
        yield from task.faults()
    for number, arm in enumerate(settings.conditions):
        if not arm.explainer and any(task.is_explained for task in tasks):
            key = "stimuli", "conditions", number, "explainer"
            problem = 'this is missing; add it. For plain play, write explainer = "none".'
            yield Fault(key, problem, [key, "stimuli.teaching.items"])
