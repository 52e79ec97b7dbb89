"""The card in each of our agent files: its environment, training and returns."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError, field_validator
from safetensors import SafetensorError, safe_open

from osf.errors import UserError
from osf.protocols import AgentSpec

AGENT_FORMAT = 2
SHIPPED = Path(__file__).parent / "pretrained"
Architecture = Literal["vector", "ram", "ram-bits", "pixels"]


class AgentCard(BaseModel):
    format: int = AGENT_FORMAT
    spec: AgentSpec
    architecture: Architecture
    command: str
    seed: int
    trained_steps: int
    returns: list[float]
    """The scores of greedy play, one for each evaluation episode."""
    random_return: float

    @field_validator("spec")
    @classmethod
    def _learnt_without_masks(cls, spec: AgentSpec) -> AgentSpec:
        return replace(spec, obeys_masks=False)

    @property
    def mean_return(self) -> float:
        return sum(self.returns) / len(self.returns)


class _Versioned(BaseModel):
    format: int


def read_card(path: Path) -> AgentCard:
    try:
        with safe_open(path, "np") as file:
            record = (file.metadata() or {}).get("osf-study", "")
        version = _Versioned.model_validate_json(record).format
        if version > AGENT_FORMAT:
            raise UserError(
                f"{path} has agent format {version}, and this osf-study reads up to "
                f"{AGENT_FORMAT}. Upgrade osf-study."
            )
        return AgentCard.model_validate_json(record)
    except SafetensorError as error:
        raise UserError(f"{path} is truncated or damaged ({error}). Copy it again.") from error
    except ValidationError as error:
        raise UserError(
            f"{path} was not written by `osf-study train`, so its network is unknown. Wrap it in "
            "a class with `q_values`, and name that as file.py:Name."
        ) from error


def shipped_agents() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.safetensors"))}
