"""What a page says when something has failed."""

import logging

from osf.errors import UserError
from osf.installs import how_to_install

_log = logging.getLogger(__name__)


def message_of(error: Exception) -> str:
    """An error's message for a page. If it is our fault, its traceback goes to the terminal."""
    if isinstance(error, UserError | OSError):
        return str(error)
    if advice := how_to_install(error):
        return advice
    _log.error("The workbench met a fault.", exc_info=error)
    return f"{type(error).__name__}: {error}\nThe terminal has the details."
