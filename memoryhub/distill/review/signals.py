"""How likely each statement of a passage is to matter later, and why.

This only orders the inbox. Nothing is hidden or kept because of it.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from memoryhub.core.entry_traits import EntryKind
from memoryhub.distill.review.cues import DECISION, LASTING, PASSING, ROOT_CAUSE, STORY, cues_in, fold
from memoryhub.distill.review.phrasings import CORRECTION, SAID_BEFORE, STOPPED
from memoryhub.distill.review.statements import Statement, cut_statements
from memoryhub.formats.checklist import COMPACTION_TITLE

MIN_WORDS = 5
MOSTLY = 0.6
# From here up, a statement has more than a stray word going for it.
LIKELY_SCORE = 3.0

# A title multiplies what a statement has going for it, so status under "Lessons" stays status.
_TITLE_WEIGHTS = (
    (0.5, r"next|prochaines?|todo|a faire|objectifs?|goals?|checklist|criteres?|criteria|plan|backlog"
          r"|verifi\w+|validation|results?|resultats?|status|statut|files|fichiers"),
    (1.5, r"lessons?(?! \d)|learn\w+|lecons?(?! \d)|apprentissages|gotchas?|pitfalls?|pieges?|retenir"
          r"|takeaways?|insights?|discoveries|to self|patterns|conventions|preferences|erkenntnisse"
          r"|lecciones|教训|经验"),
    (1.2, r"decisions?|rules|regles|causes?|never|avoid|entscheidungen|决策"),
)  # fmt: skip
_TITLES = [(weight, re.compile(rf"\b(?:{words})\b")) for weight, words in _TITLE_WEIGHTS]
_WORD = re.compile("[\u3041-\u30ff\u3400-\u9fff]{2}|[^\\W\\d_]{2,}")
_PATH = re.compile(r"(?<![\w./*-])(?:[\w./*-]*[\w*]\.[A-Za-z]\w{0,7}\b|[\w.-]+/[\w./-]*/[\w.-]*)")
_TICKED = re.compile(r"\[(?:[ xX]|OK)\]|[✅☑✔⏳⬜]")
_FENCE = re.compile(r"^\s*(?:```|~~~|-{4}$|\.{4}$)", re.MULTILINE)
# Something that can be looked up: code, a flag, or a name such as GitHub, CI or max_depth.
_NAME = re.compile(r"`|--[a-z]|[a-z][A-Z_]|\b[A-Z]{2}")
_FULL_WORDS, _LONG_WORDS = 10, 45
_MANY_FIGURES = 3
_FIGURE = re.compile(r"(?<![\w.-])\d[\d.,]*")


class Signal(NamedTuple):
    score: float
    reasons: tuple[str, ...]


def offered_statements(text: str, context: str = "") -> list[Statement]:
    """List the statements of a passage that get a card: each that is a sentence, once.

    A passage with none is noise, and has one card as a whole.
    """
    found = {each.text_hash: each for each in reversed(cut_statements(text, context))}
    return [each for each in reversed(found.values()) if _is_offered(each)]


def name_noise(text: str, context: str = "") -> str:
    """Say what a passage with no statement to offer is."""
    lines = [each.text for each in cut_statements(text, context)]
    if COMPACTION_TITLE.lower() in f"{context} {text}".lower():
        return "Written by a hook"
    if not lines:
        return "Code" if _FENCE.search(text) else "Hardly any text"
    for reason, pattern in (("File list", _PATH), ("Checklist", _TICKED)):
        if sum(bool(pattern.search(line)) for line in lines) >= MOSTLY * len(lines):
            return reason
    return "Code" if _FENCE.search(text) else "Labels and figures"


def read_signal(statement: Statement) -> Signal:
    """Score a statement by its own wording: up for what lasts, down for what tells of one day's work."""
    text = statement.wording
    cues = cues_in(text)
    if cues & {ROOT_CAUSE, DECISION}:  # these are told in the past tense
        cues.discard(STORY)
    lasting = [cue for cue in LASTING if cue in cues]
    # Each further cue adds less, or the longest statement would always win.
    weights = sorted((cue.weight for cue in lasting), reverse=True)
    evidence = sum(weight * 0.7**rank for rank, weight in enumerate(weights))
    score = (1 + evidence + 0.5 * bool(_NAME.search(text))) * _title_weight(statement) * _form_weight(text)
    score *= math.prod(cue.weight for cue in PASSING if cue in cues)
    return Signal(score, tuple(cue.reason for cue in lasting[:2]))


def statements_in(text: str) -> list[str]:
    """List the statements that an entry could start from, word for word, the likeliest first."""
    ranked = sorted(cut_statements(text), key=lambda each: (not _is_offered(each), -read_signal(each).score))
    return list(dict.fromkeys(each.wording for each in ranked))


def kind_for(reasons: Sequence[str], default: EntryKind = EntryKind.FACT) -> EntryKind:
    if {CORRECTION, SAID_BEFORE, STOPPED}.intersection(reasons) and DECISION.reason not in reasons:
        return EntryKind.RULE
    return next((cue.kind for cue in LASTING if cue.kind and cue.reason in reasons), default)


def guess_kind(text: str, default: EntryKind = EntryKind.FACT) -> EntryKind:
    """Guess an entry's kind from its cues: a first choice for a form, which the person can change."""
    return kind_for([cue.reason for cue in cues_in(text)], default)


def _is_offered(statement: Statement) -> bool:
    text = statement.wording
    if "[ ]" in text or statement.title.lower().endswith(COMPACTION_TITLE.lower()):
        return False
    bare = _PATH.sub("", text) if "." in text or "/" in text else text
    words = len(_WORD.findall(bare))
    # A file or a tick with a few words beside it is a line of a list.
    if words >= MIN_WORDS + 4 * (bare != text or bool(_TICKED.search(text))):
        return True
    return words >= 3 and not text.endswith(":") and any(cue.weight > 1 for cue in cues_in(text))


def _title_weight(statement: Statement) -> float:
    for title in map(fold, filter(None, (statement.lead_in, statement.title))):
        if weight := next((weight for weight, pattern in _TITLES if pattern.search(title)), None):
            return weight
    return 1


def _form_weight(text: str) -> float:
    """Weigh down what is too short to stand alone, too long to be one point, or full of measurements."""
    words = max(len(_WORD.findall(text)), 1)
    weight = math.sqrt(min(1, words / _FULL_WORDS, _LONG_WORDS / words))
    return weight * (0.7 if len(_FIGURE.findall(text)) >= _MANY_FIGURES else 1)
