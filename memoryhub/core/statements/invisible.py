"""Removes the characters that an agent reads and the person who approves a text cannot see."""

import re

# Unicode's default-ignorable code points, and the marks of interlinear annotation.
_INVISIBLE = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u206f\u3164\ufe00-\ufe0f"
    "\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_RIGHT_TO_LEFT = "\u05d0-\u05ea\u0620-\u06ff"
_FLAGS = ("".join(chr(0xE0000 + ord(letter)) for letter in name) for name in ("gbeng", "gbsct", "gbwls"))
# Each is kept only beside a character that needs it, so that no run of them can carry a message.
_NEEDED = (
    f"\U0001f3f4(?:{'|'.join(_FLAGS)})\U000e007f",
    "[0-9#*]\ufe0f\u20e3",
    "[\u3400-\u9fff\U00020000-\U0003ffff][\ufe00-\ufe02\U000e0100-\U000e01ef]",
    "[\u1820-\u18aa][\u180b-\u180f]",
    f"[{_RIGHT_TO_LEFT}][\u200e\u200f\u061c]",
    f"[\u200e\u200f\u061c](?=[{_RIGHT_TO_LEFT}])",
    # An emoji's style, and the joiners of emoji and of the scripts from Arabic on.
    "[\xa9\xae][\ufe0e\ufe0f]",
    f"[^\0-\u05ff\\s{_INVISIBLE}](?:[\ufe0e\ufe0f]\u200d?|[\u200c\u200d])",
)
_FOUND = re.compile(f"({'|'.join(_NEEDED)})|[{_INVISIBLE}]")


def without_invisible(text: str) -> str:
    return text if text.isascii() else _FOUND.sub(r"\1", text)
