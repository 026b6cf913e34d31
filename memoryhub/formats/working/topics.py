"""What a section is about, from the many ways its heading is worded."""

import re
import unicodedata
from enum import StrEnum


class Topic(StrEnum):
    DECISIONS = "decisions"
    FILES = "files"
    COMPLETED = "completed"
    PENDING = "pending"
    QUESTIONS = "questions"
    WITHDRAWN = "withdrawn"  # `withdrawal` tells these sections
    OTHER = "other"


PLAIN_TITLES = {
    Topic.DECISIONS: "Decisions Made",
    Topic.FILES: "Files Examined",
    Topic.COMPLETED: "Completed",
    Topic.PENDING: "Pending",
    Topic.QUESTIONS: "Open Questions",
}

# The first match wins: "Pending decisions" are questions, and "Not done" is pending.
_WORDINGS = {
    Topic.QUESTIONS: (
        r"(?<!\bresolved )(?<!\banswered )questions?(?! resolues)"
        r"|unknowns|unresolved|undecided|to decide|(?:open|pending) decisions?"
        r"|decisions? (?:needed|pending|to make|a prendre|en attente)|a decider|a trancher|preguntas|dudas"
    ),
    Topic.DECISIONS: r"decisions?|decided|re-?decide|choix|decisiones|\w*(?:決定|决策)\w*",
    Topic.PENDING: (
        r"pending|to[- ]?dos?|next(?!\.js)|remaining|left|outstanding|backlog|gaps?|in[- ]progress"
        r"|follow-?ups?|blocke(?:rs?|d)|action items|upcoming|incomplete|unfinished|(?:current|active) tasks"
        r"|(?:not(?: yet)?|to be) (?:done|completed?|finished|implemented|started|working)"
        r"|does(?:n.t| not) work|(?:pas(?: encore)?|non) (?:fait|termine|realise)e?s?"
        r"|(?:known|open) (?:issues|bugs|problems|items|tasks|work)|a faire|en cours|en attente|reste"
        r"|restante?s?|prochaine?s?|problemes connus|pendientes?|proximos pasos"
    ),
    Topic.FILES: r"files|fichiers|archivos",
    Topic.COMPLETED: (
        r"completed?|(?<!definition of )done|finished|accomplish(?:ed|ments)|shipped|implemented|what works"
        r"|what(?:.s| is) working|recent (?:changes|work)"
        r"|fait|faites?|terminee?s?|realisee?s?|realisations|hecho|completad[oa]s?"
    ),
}
_PATTERNS = {topic: re.compile(rf"\b(?:{words})\b") for topic, words in _WORDINGS.items()}
_ACCENTS = re.compile("[\u0300-\u036f]")


def plain_words(text: str, most: int = 200) -> str:
    """Give the first characters of a text in lower case and without accents."""
    # Of the letters that a file which is not UTF-8 loses, é is by far the likeliest.
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text[:most].lower())).replace("\ufffd", "e")


def topic_of(title: str) -> Topic:
    words = plain_words(title)
    # What is in brackets counts last: "Completed (next: review)".
    parts = (words.partition("(")[0], words)
    found = (topic for part in parts for topic, pattern in _PATTERNS.items() if pattern.search(part))
    return next(found, Topic.OTHER)
