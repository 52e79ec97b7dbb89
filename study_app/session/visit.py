"""Who is asking: a browser's secret token, and what the link says."""

import hashlib
import secrets
from dataclasses import dataclass, field

from study_app.design.cells import Cell
from study_app.study.recruiters import Arrival

# No 0, 1, I or O, which people copy wrongly.
_CODE_LETTERS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"


@dataclass(frozen=True)
class Visit:
    token: str
    arrival: Arrival | None = field(default_factory=Arrival)
    """Who the link says that they are, or None if it lacks the recruiter's id."""
    preview: Cell | None = None
    simulated: bool = False
    new_tab: bool = False
    """Whether they opened the link afresh, and did not reload a page."""
    seed: int = field(default_factory=lambda: secrets.randbits(31))
    """Becomes the participant's seed, if this visit is the one that gives consent."""

    @property
    def token_hash(self) -> str:
        return hashlib.sha256(self.token.encode()).hexdigest()

    @property
    def withdrawal_code(self) -> str:
        """Their private code. It follows from the token, so guessing an id never reveals it."""
        digest = hashlib.sha256(f"withdraw/{self.token}".encode()).digest()
        letters = "".join(_CODE_LETTERS[byte % len(_CODE_LETTERS)] for byte in digest[:12])
        return f"{letters[:4]}-{letters[4:8]}-{letters[8:]}"


def code_hash(typed: str) -> str:
    """The same for a code in any letter case, with or without dashes and spaces."""
    return hashlib.sha256("".join(filter(str.isalnum, typed.upper())).encode()).hexdigest()
