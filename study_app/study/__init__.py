"""A study's folder, and the study.toml in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from analysis.models import DEFAULT_WITHIN
from analysis.plan import Plan
from osf.errors import Fault, UserError
from osf.sections import Section
from stimuli.settings import SettingError, StimuliSettings
from stimuli.settings.factors import factor_faults
from stimuli.settings.planning import TASK_KEYS, planned_tasks, task_faults
from stimuli.settings.tasks import SECTIONS
from study_app.files.mistakes import Mistakes
from study_app.files.toml_errors import KeyPath, TomlFile, read_toml
from study_app.study import references
from study_app.study.includes import include_questionnaires
from study_app.study.markdown import PageContent, PageError, read_page
from study_app.study.settings import QuizQuestion, Session
from study_app.study.within import within_faults
from study_app.study.wording import wording_faults

STUDY_FORMAT = 1
_STAND_INS = {"stimuli": {"conditions": [{"name": "stand-in"}]}}
"""Valid values for [stimuli], so that the other sections are checked even if it is unreadable."""


class Correction(Section):
    before: str = Field(description="An answer's whole wording, as it was last served.")
    after: str = Field(description="Its new wording, which you declare to mean the same.")


class StudyFile(Section):
    format: int = Field(STUDY_FORMAT, ge=1, description="The version of this file's format.")
    stimuli: StimuliSettings = Field(description="What `generate` makes.")
    session: Session = Field(Session(), description="What participants go through.")
    analysis: Plan = Field(Plan(), description="What `analyse` tests.")
    corrections: list[Correction] = Field(
        [], description="The answers of a frozen study whose wording may change."
    )


@dataclass(frozen=True)
class Study:
    file: TomlFile
    stimuli: StimuliSettings
    session: Session
    analysis: Plan
    corrections: list[Correction]

    @property
    def folder(self) -> Path:
        return self.file.path.parent

    def read_pages(self) -> dict[str, PageContent]:
        """The researcher's own pages, by name."""
        try:
            return {page.name: read_page(self.folder, page.markdown) for page in self.session.pages}
        except UserError:
            self.refuse(self.page_faults())
            raise

    def page_faults(self) -> Iterator[Fault]:
        names = [page.markdown for page in self.session.pages]
        for name in dict.fromkeys(names):
            key = "session", "pages", names.index(name), "markdown"
            try:
                read_page(self.folder, name)
            except PageError as error:
                yield from (Fault(key, problem) for problem in error.problems)
            except UserError as error:
                yield Fault(key, str(error))

    def refuse(self, faults: Iterator[Fault]) -> None:
        """Raise one error that lists these faults with their lines, if there are any."""
        mistakes = Mistakes(self.file)
        mistakes.add(faults)
        mistakes.raise_all()

    def error_at(self, key_path: KeyPath | str, message: str) -> UserError:
        """An error at the line of `"stimuli.agent"` or `("stimuli", "choices", 0, "agents")`."""
        parts = key_path.split(".") if isinstance(key_path, str) else key_path
        return self.file.error_at([int(p) if str(p).isdecimal() else p for p in parts], message)

    @contextmanager
    def pointing_into_file(self) -> Iterator[None]:
        """Give a mistake in [stimuli] its line."""
        try:
            yield
        except SettingError as error:
            raise self.error_at(error.key, error.problem) from error


def load_study(path: Path | str) -> Study:
    """Read a study, given its folder or its study.toml."""
    return parse_study(read_toml(study_file_at(Path(path))))


def parse_study(file: TomlFile) -> Study:
    study, mistakes = read_study(file)
    if mistakes:  # A broken page alone stops only the commands that need it.
        mistakes.add(study.page_faults())
        mistakes.raise_all()
    return study


def read_study(file: TomlFile) -> tuple[Study, Mistakes]:
    """The valid parts of a study with the mistakes in the rest, for a caller that checks more."""
    tables, mistakes = file.parse(), Mistakes(file)
    version = tables.get("format")
    if isinstance(version, int) and version > STUDY_FORMAT:
        raise file.error_at(
            ["format"],
            f"this study has format {version}, and this osf-study reads up to {STUDY_FORMAT}. "
            "Upgrade osf-study.",
        )
    include_questionnaires(tables, mistakes)
    content = mistakes.read(StudyFile, tables, _STAND_INS)
    stimuli, session = content.stimuli, content.session
    mistakes.add(task_faults(stimuli))
    for kind, section in SECTIONS.items():
        if mistakes.touch("stimuli.game", ("stimuli", section)):
            mistakes.names_in_doubt.add(kind)
    mistakes.add(factor_faults(stimuli.conditions))
    mistakes.add(references.faults(stimuli, session))
    mistakes.add(within_faults(stimuli, session))
    mistakes.add(wording_faults(stimuli, session.text))
    mistakes.add(_quiz_faults(stimuli, session))
    session = _with_fitting_quiz(stimuli, session)
    plan = content.analysis
    if session.within and "test" not in plan.model_fields_set:
        plan = plan.model_copy(update={"test": DEFAULT_WITHIN})
    return Study(file, stimuli, session, plan, content.corrections), mistakes


def study_file_at(path: Path) -> Path:
    if path.is_dir():
        path /= "study.toml"
    if not path.is_file():
        raise UserError(f"There is no study at {path}. Start one with `osf-study init FOLDER`.")
    return path


def _unfit_questions(stimuli: StimuliSettings) -> list[QuizQuestion]:
    """The template's quiz asks about the game and about predicting, which not every study has."""
    has_subject = stimuli.game, any(task.asks_for_next_move for task in planned_tasks(stimuli))
    return [
        question for question, fits in zip(Session().quiz, has_subject, strict=False) if not fits
    ]


def _quiz_faults(stimuli: StimuliSettings, session: Session) -> Iterator[Fault]:
    if "quiz" not in session.model_fields_set or "instructions.body" in session.text:
        return
    for number, question in enumerate(session.quiz):
        if question in _unfit_questions(stimuli):
            yield Fault(
                ("session", "quiz", number),
                "this study's instructions do not answer the template's question, so people would "
                "fail it by chance. Replace or remove it.",
                rests_on=[*TASK_KEYS, "session.text.instructions.body"],
            )


def _with_fitting_quiz(stimuli: StimuliSettings, session: Session) -> Session:
    if "quiz" in session.model_fields_set:
        return session
    quiz = [question for question in session.quiz if question not in _unfit_questions(stimuli)]
    fitted = session.model_copy(update={"quiz": quiz})
    fitted.model_fields_set.remove("quiz")  # It is still our default, which a freeze keeps.
    return fitted
