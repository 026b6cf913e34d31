"""Find where an agent's instructions still have it rotate by hand, which would fight the hub."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from memoryhub.core.layout import Markup

# Each is a pair of things that one line must say: an act, and what it is done to.
_WAVES = re.compile(r"backup/|cold waves?\b|vagues? froides?")
_ORDERS = (
    (re.compile(r"\b(?:cr[eé]er|create|d[eé]placer|move|copier|copy|archiver|mv|cp)\b"), _WAVES),
    (re.compile(r"\b(?:tronquer|truncate|trim)\b"), re.compile(r"\d (?:\w+ ){0,2}sessions")),
    (re.compile(r"\b(?:copier|copy)\b"), re.compile(r"sessions_history.{0,40}completed_tasks")),
    (re.compile(r"\b(?:ajouter|add|update)\b"), re.compile(r"localisation active|active location")),
    (
        re.compile(r"rotation backup|backup rotation"),
        re.compile(r"→|->|=>|\b(?:si|if|when|quand) (?!backup|rotation)"),
    ),
)
_FORBIDS = re.compile(r"\W*(?:never|do not|don't|ne (?:jamais|pas)|jamais|interdit)\b")
_DELEGATES = re.compile(r"(?:memoryhub|manage\.py)\W{1,3}(?:rotate|close)|rotate --now")
_FRENCH = re.compile(r"\b(?:les?|la|des|dans|si|aux|lignes)\b")

_REPLACEMENTS = {
    "en": (
        "Never rotate by hand: do not cut the ledgers or write in `.agents/backup/`.",
        "End each session with `memoryhub close`. It checks the steps, and rotates if that is due.",
        '"Rotation backup" means `memoryhub rotate --now .`',
    ),
    "fr": (
        "Jamais de rotation à la main : ne pas tronquer les fichiers ni écrire dans `.agents/backup/`.",
        "Terminer chaque session par `memoryhub close` : il vérifie les étapes, rotation comprise.",
        "« Rotation backup » signifie `memoryhub rotate --now .`",
    ),
}


class HandRotation(NamedTuple):
    lines: list[int]
    replacement: list[str]

    def describe(self, path: str) -> str:
        numbers = ", ".join(map(str, self.lines))
        place = f"lines {numbers}" if self.lines[1:] else f"line {numbers}"
        heading = f"{path} still tells the agent to rotate by hand. Put this in place of {place}:"
        return "\n    ".join([heading, *self.replacement])


def find_hand_rotation(lines: Sequence[str], markup: Markup) -> HandRotation | None:
    """The lines that give such orders, and what to write instead, in their language and markup."""
    folded = (unicodedata.normalize("NFC", line).lower() for line in lines)
    orders = {number: line for number, line in enumerate(folded, 1) if _is_order(line)}
    if not orders:
        return None
    language = "fr" if any(_FRENCH.search(line) for line in orders.values()) else "en"
    bullet = "*" if markup is Markup.ASCIIDOC else "-"
    replacement = [f"{bullet} {line}" for line in _REPLACEMENTS[language]]
    return HandRotation(list(orders), replacement)


def _is_order(line: str) -> bool:
    said = any(act.search(line) and target.search(line) for act, target in _ORDERS)
    return said and not (_FORBIDS.match(line) or _DELEGATES.search(line))
