"""How likely a passage is to matter later, and why. It goes by wording, in English and French.

This only orders the inbox. Nothing is hidden or kept because of it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memoryhub.core.memory_items import EntryKind
from memoryhub.formats.checklist import COMPACTION_TITLE
from memoryhub.search.terms import strip_accents

MIN_WORDS = 6
MOSTLY = 0.6
# From here up, a passage has more than a stray word going for it.
LIKELY_SCORE = 3.0


@dataclass(frozen=True, eq=False)
class Cue:
    reason: str
    weight: float
    kind: EntryKind
    words: str  # a pattern, for lower case without accents


_CUES = (
    Cue("Root cause", 3, EntryKind.LESSON,
        r"root causes?|causes? racines?|caused by|causee?s? par|causes?(?= ?:)|turn(?:ed|s) out|the culprit"
        r"|la cause|the cause|diagnostic(?= ?:)"),
    Cue("Lesson", 3, EntryKind.LESSON,
        r"lessons?(?= ?:| learn)|lessons$|learn(?:ed|t)|learnings(?= ?:|$)|lecons?(?! \d)|apprentissages"
        r"|gotchas?|pitfalls?(?= ?:|$)|pieges?|a retenir|takeaways?|next time|in hindsight|note to self"
        r"|workaround|contournement"),
    Cue("Decision", 2.5, EntryKind.DECISION,
        r"decisions?|decided?|decidee?s?|we chose|chosen|choisi|settled on|agreed|opted|rationale"
        r"|trade-?offs?|retenue?|arbitrage"),
    Cue("Rule", 2, EntryKind.RULE,
        r"never|always|must|do not|don't|from now on|rules?(?= ?:)|jamais|toujours|interdit|ne pas|il faut"
        r"|doit|doivent|obligatoire|regles?(?= ?\w* ?:)|desormais"),
    Cue("Preference", 2, EntryKind.IDENTITY, r"prefers|prefere|dislikes|insists"),
    Cue("Gives a reason", 1.5, EntryKind.DECISION,
        r"because|so that|otherwise|instead of|rather than|due to|(?:reason|raison|why)(?= ?:)|parce que?"
        r"|car(?= [a-z])|sinon|au lieu d[eu]?|plutot que?|pourquoi"),
    Cue("Trouble", 1, EntryKind.LESSON,
        r"problemes?|problems?|bugs?|crash\w*|fail(?:s|ed|ure|ing)?|echecs?|echou\w+|broken?|flaky|timeouts?"
        r"|erreurs?|\w*errors?|\w*exception|leaks?|fuites?|regression|solution"),
)  # fmt: skip
_ANY_CUE = re.compile(rf"\b(?:{'|'.join(f'({cue.words})' for cue in _CUES)})(?![\w-])")
_PLANS = re.compile(
    r"\b(?:next(?: steps?| session|$)|prochaine?s? (?:etapes?|session)|criteres? d'acceptation"
    r"|acceptance criteria|todo|a faire|objectifs?|checklist)\b"
)
_WORD = re.compile("[\u3041-\u30ff\u3400-\u9fff]{2}|[^\\W\\d_]{2,}")
_FENCE = re.compile(r"\s*(?:```|~~~|-{4,}$|\.{4,}$)")
_HEADING = re.compile(r"(?:#{1,6}|={1,6})\s")
_FURNITURE = re.compile(r"\s*(?::[\w!-]+:|\[[^\]]*\]\s*$|[-=:| ]+$|// |<!--)")
_PATH = re.compile(r"(?<![\w./*-])(?:[\w./*-]*[\w*]\.[A-Za-z]\w{0,7}\b|[\w.-]+/[\w./-]*/[\w.-]*)")
_STATUS = re.compile(r"\[(?:[ xX]|OK)\]|[✅☑✔⏳⬜]")
# Where the work stood that day: a run's number, a commit, a tally, or the session that this one follows.
_REPORT = re.compile(
    r"^\W*(?:contexte?|statu[st]|mission|bilan|resultats?|results?) ?:|\[(?:ok|x|block)\]"
    r"|\b(?:suite(?: de la| a la)?|follows|following|continu\w+(?: from)?) session \d"
    r"|\d{8}|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b|^\W*\d[\d-]* *\|"
    r"|\b\d+\+? (?:tests|scenarios|erreurs|errors|failures|pass(?:ed)?|failed)\b"
)
_LEAD = re.compile(r"\s*(?:(?:[>|•+]|[-*.#=]+\s|\d+[.)]\s|\[[ xX]\])\s*)+")
_LABEL = re.compile(r"[*_]*[A-Z]\w+[*_]* ?:[*_]* ")
_UNFINISHED = re.compile(r"[^.!?:|。]$")
_SENTENCE_END = re.compile(r"(?<=[a-z)`][.!?]) (?=[A-Z])|(?<=。)")
_EMPHASIS = re.compile(r"\*|\b_|_\b")
_CODE_OR_EMPHASISED = re.compile(
    r"`[^`]*`|(?<![\w*])(\*\*|\*|_)(?![\s*])(?!_\w+__)((?:`[^`]*`|[^`]){1,300}?)(?<!\s)\1(?![\w*])"
)
# A line shorter than this was ended on purpose, not wrapped.
_WRAPPED_CHARACTERS = 60
_LONG_CHARACTERS = 300


@dataclass(frozen=True)
class Statement:
    """A sentence or a list item that holds a cue, without its markup."""

    text: str
    cue: Cue


@dataclass(frozen=True)
class Signal:
    score: float
    reasons: tuple[str, ...]
    statements: tuple[Statement, ...] = ()

    @property
    def is_noise(self) -> bool:
        """Whether it is a file list or boilerplate: last in the inbox, and skipped in bulk."""
        return not self.score


def read_signal(text: str, heading: str = "") -> Signal:
    """Score a passage by its cues, and pick out its telling statements.

    `heading` is the nearest title above the passage.
    """
    titles, prose, code_lines = _sort_lines(text)
    title = _fold(titles[-1] if titles else heading)
    if title.endswith(COMPACTION_TITLE.lower()):
        return Signal(0, ("Written by a hook",))
    in_title = _cues_in(title)
    # A cue counts in a sentence, not in a label, an open task or a progress report.
    sentences = [line for line in prose if _is_sentence(line)]
    telling = [
        (line, cues)
        for line, folded in zip(sentences, map(_fold, sentences), strict=True)
        if (cues := _cues_in(folded) | in_title) and not _REPORT.search(folded)
    ]
    weights = {cue: cue.weight * (2 if cue in in_title else 1) for _, cues in telling for cue in cues}
    ranked = sorted((cue for cue in _CUES if cue in weights), key=lambda cue: -weights[cue])
    # Each further cue adds less, or the longest passage would always win.
    score = sum(weights[cue] / 2**rank for rank, cue in enumerate(ranked))
    score *= 0.4 if _PLANS.search(title) else 1

    noise = _noise(prose, sentences, code_lines)
    if noise and score < LIKELY_SCORE:
        return Signal(0, (noise,))
    density = len(sentences) / (len(prose) + code_lines / 2)
    return Signal(
        (1 + score) * (0.5 + density / 2) * (0.6 if noise else 1),
        tuple(cue.reason for cue in ranked[:2]),
        tuple(Statement(plain_line(line), min(cues, key=_CUES.index)) for line, cues in telling),
    )


def statements_in(text: str) -> list[str]:
    """The lines that an entry could start from, word for word: those with a cue come first."""
    telling = [statement.text for statement in read_signal(text).statements]
    return list(dict.fromkeys([*telling, *filter(None, map(plain_line, _sort_lines(text)[1]))]))


def kind_for(reasons: Sequence[str]) -> EntryKind:
    return next((cue.kind for reason in reasons for cue in _CUES if cue.reason == reason), EntryKind.FACT)


def guess_kind(text: str, default: EntryKind = EntryKind.FACT) -> EntryKind:
    """Guess an entry's kind from its cues: a first choice for a form, which the person can change."""
    cues = _cues_in(_fold(text))
    return min(cues, key=_CUES.index).kind if cues else default


def is_cue(word: str) -> bool:
    """Tell whether a word, in lower case without accents, is only a cue.

    A trouble, such as a timeout, is a subject as well.
    """
    return bool(_cues_in(word) - {_CUES[-1]})


def plain_line(line: str) -> str:
    """Strip a line of its bullet and emphasis. Code spans, links and a lone `*` or `_` stay as written."""
    lead = _LEAD.match(line)
    bare = line[lead.end() if lead else 0 :].rstrip("| ")
    for _ in range(2):  # emphasis may hold emphasis
        bare = _CODE_OR_EMPHASISED.sub(lambda found: found[2] or found[0], bare)
    return " ".join(bare.split())


def _sort_lines(text: str) -> tuple[list[str], list[str], int]:
    """Its headings, its lines of prose as they were before wrapping, and how many lines are code."""
    titles: list[str] = []
    prose: list[str] = []
    code_lines, in_code, above = 0, False, ""
    for line in map(str.rstrip, text.split("\n")):
        is_prose = False
        if _FENCE.match(line):
            in_code = not in_code
        elif in_code:
            code_lines += 1
        elif _HEADING.match(line):
            titles.append(line)
        elif is_prose := bool(line) and not _FURNITURE.match(line):
            goes_on = len(above) >= _WRAPPED_CHARACTERS and (line[0] == " " or _UNFINISHED.search(above))
            starts_anew = _LEAD.match(line) or _LABEL.match(line)
            prose.append(f"{prose.pop()} {line.strip()}" if goes_on and not starts_anew else line)
        above = line if is_prose else ""
    pieces = (_SENTENCE_END.split(line) if len(line) > _LONG_CHARACTERS else [line] for line in prose)
    return titles, [piece for line in pieces for piece in line if piece], code_lines


def _noise(prose: list[str], sentences: list[str], code_lines: int) -> str:
    most = MOSTLY * len(prose)
    if not prose:
        return "Code" if code_lines else "Hardly any text"
    if sum(bool(_PATH.search(line)) and not _is_sentence(line, MIN_WORDS + 3) for line in prose) >= most:
        return "File list"
    if sum(bool(_STATUS.search(line)) for line in prose) >= most:
        return "Checklist"
    if not sentences:
        return "Code" if code_lines else "Labels and figures"
    return ""


def _cues_in(folded: str) -> set[Cue]:
    return {_CUES[found.lastindex - 1] for found in _ANY_CUE.finditer(folded) if found.lastindex}


def _is_sentence(line: str, words: int = MIN_WORDS) -> bool:
    return "[ ]" not in line and len(_WORD.findall(_PATH.sub("", line))) >= words


def _fold(line: str) -> str:
    return strip_accents(_EMPHASIS.sub("", line).replace("’", "'")).lower()
