"""A searchable archive of coding agents' conversations and notes, distilled into memory for your team."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memoryhub.core.window import ContextWindowStrategy, SlidingWindowStrategy

__all__ = ["ContextWindowStrategy", "SlidingWindowStrategy"]
__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    # On demand, because the status line imports this package after every message.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from memoryhub.core import window

    return getattr(window, name)
