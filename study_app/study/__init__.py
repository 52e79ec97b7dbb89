"""A study's folder, and the study.toml in it."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, ValidationError

from analysis.plan import Plan
from osf.errors import UserError
from stimuli.settings import StimuliSettings
from study_app.study.questionnaires import Section
from study_app.study.settings import Session
from study_app.study.toml_errors import KeyPath, TomlFile
from study_app.study.wording import fault_in

STUDY_FORMAT = 1
MAX_FILE_BYTES = 500_000


class StudyFile(Section):
    format: int = Field(STUDY_FORMAT, ge=1, description="The version of this file's format.")
    stimuli: StimuliSettings = Field(description="What `generate` makes.")
    session: Session = Field(Session(), description="What participants go through.")
    analysis: Plan = Field(Plan(), description="What `analyse` tests.")


@dataclass(frozen=True)
class Study:
    file: TomlFile
    stimuli: StimuliSettings
    session: Session
    analysis: Plan

    @property
    def folder(self) -> Path:
        return self.file.path.parent

    def error_at(self, key_path: KeyPath | str, message: str) -> UserError:
        """An error at the line of `"stimuli.agent"` or `("stimuli", "choices", 0, "agents")`."""
        parts = key_path.split(".") if isinstance(key_path, str) else key_path
        return self.file.error_at([int(p) if str(p).isdecimal() else p for p in parts], message)


def load_study(path: Path | str) -> Study:
    """Read a study, given its folder or its study.toml."""
    file = _read(Path(path))
    tables = file.parse()
    version = tables.get("format")
    if isinstance(version, int) and version > STUDY_FORMAT:
        raise file.error_at(
            ["format"],
            f"this study has format {version}, and this osf-study reads up to {STUDY_FORMAT}. "
            "Upgrade osf-study.",
        )
    try:
        content = StudyFile.model_validate(tables)
    except ValidationError as error:
        raise file.explain(error, StudyFile) from error
    explainers = (condition.explainer for condition in content.stimuli.conditions)
    plug_ins = {name.rpartition(":")[2] for name in explainers if ":" in name}
    for key, text in content.session.text.items():
        if fault := fault_in(key, text, plug_ins):
            raise file.error_at(["session", "text", key], fault)
    return Study(file, content.stimuli, content.session, content.analysis)


def _read(path: Path) -> TomlFile:
    if path.is_dir():
        path /= "study.toml"
    if not path.is_file():
        raise UserError(f"There is no study at {path}. Start one with `osf-study init FOLDER`.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES // 1000} kB. Is it a study.toml?")
    try:
        return TomlFile(path, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
