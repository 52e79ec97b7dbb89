"""Checks the names by which one part of study.toml refers to another."""

from collections.abc import Iterator

from analysis.export.questions import by_outcome
from osf.errors import Fault, Key, nearest, suggest
from stimuli.settings import StimuliSettings
from stimuli.settings.planning import ARM_NAMES, TASK_KEYS, AnyTask, planned_tasks
from stimuli.settings.tasks import SECTIONS
from study_app.pages.questionnaire import Questionnaire
from study_app.study.order import TASK, Block, all_blocks, always_before, block_order
from study_app.study.question_records import Lessons, planned_lessons, question_records
from study_app.study.settings import Session, names_in
from study_app.study.wording import default_text

BLOCK_NAMES = ["stimuli.tasks.*.name", "session.*.*.name", "session.questionnaires.*.include"]
"""The keys that can name a block, for a fault to rest on."""
_OUR_BLOCKS = {
    *("comprehension", "explanation_check", "practice", "rating", "keyed", "demographics"),
    *("questionnaire", "text", "end", "game", "own_scores"),
}


def faults(stimuli: StimuliSettings, session: Session) -> Iterator[Fault]:
    tasks, arms = planned_tasks(stimuli), [arm.name for arm in stimuli.conditions]
    yield from _names(stimuli, tasks, session)
    yield from _conditions(session, arms)
    yield from _order(session, {task.name: task for task in tasks})
    for number, page in enumerate(session.questionnaires):
        if page.about:
            yield from _about(("session", "questionnaires", number), page, tasks, session)
    yield from _keyed_scores(stimuli, with_known_items(stimuli, session))


def with_known_items(stimuli: StimuliSettings, session: Session) -> Session:
    """The session, less the questionnaires that a mistake leaves with no items to stand beside."""
    lessons = planned_lessons(stimuli)
    pages = [
        page
        for page in session.questionnaires
        if not page.each or (lessons.get(str(page.about)) and _has_every_key(page, lessons))
    ]
    return session.model_copy(update={"questionnaires": pages})


def _has_every_key(page: Questionnaire, lessons: Lessons) -> bool:
    files = max(lessons[str(page.about)].values())
    return all(len(question.keys_by_item()) in (0, files) for question in page.questions)


def _names(stimuli: StimuliSettings, tasks: list[AnyTask], session: Session) -> Iterator[Fault]:
    """A task's name starts its keys of text, and is its block in exports."""
    text = default_text() | session.default_text()
    taken = _OUR_BLOCKS | {key.partition(".")[0] for key in text}
    taken |= {arm.explainer.rpartition(":")[2] for arm in stimuli.conditions}
    taken |= {f"{task.name}_clip" for task in tasks}
    for task in tasks:
        if task.name in taken and task.name != task.kind:
            key = "stimuli", *task.key("name")
            yield Fault(key, f"'{task.name}' is a word of ours. Rename it.", rests_on=[key])
    # Without an order, a questionnaire may have the name of a built-in task.
    is_ordered = session.order or not all(page.comes_last for *_, page in session.listed_pages())
    names = {task.name for task in tasks if not task.is_built_in or is_ordered}
    for table, number, page in session.listed_pages():
        if page.name in names:
            problem = f"'{page.name}' also names a task or a page. Rename one."
            yield Fault(("session", table, number, "name"), problem)
        names.add(page.name)


def _conditions(session: Session, arms: list[str]) -> Iterator[Fault]:
    def unknown(key: Key, named: list[str] | None) -> Iterator[Fault]:
        for name in (name for name in named or () if name not in arms):
            problem = f"there is no condition '{name}'. {suggest(name, arms)}"
            yield Fault(("session", *key, "conditions"), problem, [ARM_NAMES], name)

    for table, number, listed in session.listed_pages():
        yield from unknown((table, number), listed.conditions)
    for number, page in enumerate(session.questionnaires):
        for place, question in enumerate(page.questions):
            key = "questionnaires", number, "questions", place
            yield from unknown(key, question.conditions)
            if not any(question in page.asked_of(arm) for arm in arms):
                named_in = [("session", *table, "conditions") for table in (key[:2], key)]
                problem = "no condition is asked this. Name one of its page's."
                yield Fault(("session", *key), problem, named_in)


def _order(session: Session, tasks: dict[str, AnyTask]) -> Iterator[Fault]:
    if session.order is None:
        return
    blocks = {block.name: block for block in all_blocks(session, tasks)}
    beside_items = {page.name for *_, page in session.listed_pages() if page.beside}
    optional = {page.name for *_, page in session.listed_pages() if page.comes_last}
    placed, meant = set(), set()
    for place, entry in enumerate(session.order):
        key = "session", "order", place
        for name in names_in(entry):
            if name in beside_items:
                yield Fault(key, f"'{name}' is asked beside each item of its task. Remove it here.")
            elif name in SECTIONS and name not in blocks:
                problem = f"the task '{name}' has no items. Give it some, or remove it here."
                yield Fault(key, problem, BLOCK_NAMES, name)
            elif name not in blocks:
                problem = f"there is no task, page or questionnaire '{name}'."
                yield Fault(key, f"{problem} {suggest(name, blocks)}", BLOCK_NAMES, name)
                meant.add(nearest(name, blocks))
            elif name in placed:
                yield Fault(key, f"'{name}' is listed twice. Keep one.")
            placed.add(name)
    for kind, name in blocks.values():
        if name not in placed | meant and (kind == TASK or name not in optional):
            way_out = tasks[name].how_to_remove if kind == "task" else f"remove that {kind}"
            problem = f"the {kind} '{name}' is left out. Add it, or {way_out}."
            yield Fault(("session", "order"), problem, BLOCK_NAMES, name)


def _about(
    key: Key, page: Questionnaire, tasks: list[AnyTask], session: Session
) -> Iterator[Fault]:
    by_name, about = {task.name: task for task in tasks}, str(page.about)
    if about not in by_name:
        problem = f"there is no task '{about}'. {suggest(about, by_name)}"
        yield Fault((*key, "about"), problem, BLOCK_NAMES, about)
        return
    task, order = by_name[about], block_order(session, by_name)
    if not page.each:
        if Block(TASK, about) not in always_before(order, [Block(page.noun, page.name)]):
            yield Fault(
                (*key, "about"),
                f"'{about}' must come before this questionnaire for every participant. Put it "
                "earlier in session.order, or into one group.",
                rests_on=["session.order", (*key, "each")],
            )
    elif not task.lesson_counts():
        problem = f"'{about}' asks its own questions. Use a teaching or a media task."
        yield Fault((*key, "each"), problem)
        return
    for place, question in enumerate(page.questions):
        if keys := question.keys_by_item():
            where = (*key, "questions", place, "right_by_item")
            files = max(task.lesson_counts().values(), default=0)
            if not task.is_media:
                yield Fault(where, f"the clips of '{about}' are picked by us. Use a media task.")
            elif files != len(keys):
                problem = f"this has {len(keys)} keys, and '{about}' {files} files. Give one each."
                yield Fault(where, problem, rests_on=[where, ("stimuli", *task.key("files"))])


def _keyed_scores(stimuli: StimuliSettings, session: Session) -> Iterator[Fault]:
    records = question_records(stimuli, session)
    for name, questions in by_outcome(records, "keyed").items():
        if len({tuple(question.conditions) for question in questions}) > 1:
            yield Fault(
                ("session", "questionnaires"),
                f"'{name}' would add up other questions in one arm than in another, so its arms "
                "would not compare. Ask all of them in the same arms, or give some another scale.",
                rests_on=["session.questionnaires", ARM_NAMES, *TASK_KEYS],
            )
