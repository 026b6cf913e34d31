"""Log lines that can be kept and passed around: they hold no way in, and no memory text."""

import logging
import re
import traceback
from typing import Any

from memoryhub.core.full_disk import full_disk

_SECRET = re.compile(r"(/sign-in/+|/join/+|mhub_)[\w-]{8,}", re.IGNORECASE)


class DiscreetFormatter(logging.Formatter):
    def __init__(self, debug: bool = False) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self.debug = debug

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler's formatter may have left its own there
        return _SECRET.sub(r"\1[hidden]", super().format(record))

    def formatException(self, exc_info: Any) -> str:
        if self.debug or exc_info[1] is None:
            return super().formatException(exc_info)
        return str(full_disk(exc_info[1]) or _outline(exc_info[1]))


def _outline(error: BaseException) -> str:
    """Describe an error by where it was raised, and its kind.

    Its message may quote a row or a file, so is mostly left out.
    """
    kind = type(error)
    is_about_the_machine = isinstance(error, OSError | ImportError) or kind.__name__ == "OperationalError"
    message = (
        str(error).partition("\n")[0] if is_about_the_machine else "(MEMORYHUB_DEBUG=1 logs the message)"
    )
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{frames}{kind.__module__}.{kind.__qualname__}: {message}"
