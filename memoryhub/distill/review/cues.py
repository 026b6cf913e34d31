"""The wording that marks a statement as lasting, or as passing. All of it is lower case, without accents.

English and French are covered best, then German, Spanish, Chinese and Japanese.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from memoryhub.core.entry_traits import EntryKind
from memoryhub.search.terms import strip_accents


@dataclass(frozen=True, eq=False)
class Cue:
    reason: str
    # Added to the score for a lasting cue. A passing one multiplies it.
    weight: float
    # Of one or two words, separated by commas. A Chinese or Japanese one counts anywhere.
    phrases: str = ""
    # A pattern for how the statement starts, and one for anywhere in it.
    opening: str = ""
    pattern: str = ""
    kind: EntryKind | None = None


def _label(words: str) -> str:
    return rf"(?:[a-z]+[ _])?(?:{words})s?(?:[ _]\w+)? ?[:：]"


ROOT_CAUSE = Cue(
    "Root cause", 2, kind=EntryKind.LESSON, opening=_label("cause|diagnostic|ursache|causa"),
    phrases="root cause, cause racine, caused by, cause par, causee par, turned out, turns out, the culprit,"
    " cause was, cause is, cause etait, cause est, causa raiz, 根因, 根本原因",
)  # fmt: skip
LESSON = Cue(
    "Lesson", 2.5, kind=EntryKind.LESSON,
    opening=_label("lesson|learning|learned|lecon|insight|pattern|tip|erkenntnis|lehre|leccion|warning"),
    phrases="learned that, learnt that, gotcha, pitfall, piege, a retenir, takeaway, next time, in hindsight,"
    " to self, workaround, contournement, beware, watch out, 教训, 踩坑",
)  # fmt: skip
DECISION = Cue(
    "Decision", 2, kind=EntryKind.DECISION, opening=_label("decision|choix|entscheidung|决策"),
    phrases="decided, we chose, settled on, agreed, opted, on purpose, deliberately, by design, decide de,"
    " decide que, choisi, entschieden, decidimos, 决定",
)  # fmt: skip
RULE = Cue(
    "Rule", 2.5, kind=EntryKind.RULE,
    opening=_label("rule|regle|regel|regla|convention|规则") + r"|(?:do not|don't|ne pas|ne jamais)\b",
    phrases="must, should, shouldn't, prefer, now on, make sure, have to, has to, il faut, ne faut, doit,"
    " doivent, obligatoire, interdit, preferer, privilegier, muss, mussen, niemals, darf, durfen, debe,"
    " deben, hay que, 必须, 禁止, 不得, 请勿, 务必, 避免, 应该, 必ず, べき",
    # "Never retry", and not "it never ran".
    pattern=r"(?:^|[:;.—→] |- |\b(?:so|and|donc) )(?:never|always|avoid|do not|don't|ne pas|ne jamais|jamais"
    r"|toujours|eviter|nie|immer|nunca|siempre) |, (?:always|do not|don't|toujours|ne pas|ne jamais) ",
)  # fmt: skip
PREFERENCE = Cue(
    "Preference", 2.5, kind=EntryKind.IDENTITY,
    phrases="prefers, prefere, dislikes, insists, user wants, utilisateur veut, bevorzugt, prefiere, 偏好",
)  # fmt: skip
ADVICE = Cue(
    "Advice", 1.5, kind=EntryKind.LESSON,
    opening=r"(?:when|whenever|if|before|quand|lorsque|si|avant|wenn|bei|vor|cuando|antes)\b",
    pattern=r"(?:^|[:;.,—→] |- |so )(?:use|keep|run|check|treat|pass|call|set|put|verify|ensure|utiliser"
    r"|verifier|passer|usar) ",
)  # fmt: skip
PITFALL = Cue(
    "Pitfall", 1.5, kind=EntryKind.LESSON,
    phrases="requires, require, needs, does not, doesn't, cannot, can't, won't, will not, silently,"
    " ignores, breaks, fails, hangs, crashes, throws, rejects, overwrites, only works, not supported,"
    " unsupported, incompatible, defaults to, is not, isn't, are not, has no, necessite, necessitent,"
    " requiert, exige, echoue, ignore, ecrase, ecrasent, silencieusement, impossible, braucht, erfordert,"
    " nicht, requiere, no puede, 需要, 不能, 不支持, 无法, 不会, 静默, できない, 注意",
    pattern=r"\bn(?:e |')\w+ (?:pas|jamais|que|plus)\b|[a-z`](?<! so)(?<!and) (?:do not|don't) ",
)  # fmt: skip
REASON = Cue(
    "Gives a reason", 1.5, kind=EntryKind.DECISION,
    phrases="because, since, so that, otherwise, or else, or it, or the, due to, to avoid, to prevent,"
    " prevents, avoids, causes, parce, car, sinon, pour eviter, donc, weil, sonst, damit, porque,"
    " 因为, 否则, 导致, 所以",
    pattern=r", so |\b(?:reason|raison|why) ?:",
)  # fmt: skip
CONTRAST = Cue(
    "Names the alternative", 1,
    phrases="instead, rather than, au lieu, plutot que, statt, en lugar, 而不是, 而非",
    pattern=r"[,(] ?(?:not|pas|nicht|never) ",
)  # fmt: skip
TROUBLE = Cue(
    "Trouble", 0.5, kind=EntryKind.LESSON,
    phrases="problem, probleme, bug, crash, crashed, failed, failure, echec, broke, broken, flaky, timeout,"
    " erreur, error, leak, fuite, regression, race, deadlock, fehler",
)  # fmt: skip
# In the order in which they name a statement's kind.
LASTING = (ROOT_CAUSE, LESSON, DECISION, RULE, PREFERENCE, ADVICE, PITFALL, REASON, CONTRAST, TROUBLE)

STORY = Cue(
    "A story", 0.65,
    phrases="was, were, had, did, didn't, wasn't, i, i'm, i've, i'd, my, me, a ete, j'ai, wurde, wurden,"
    " war, hatte",
    # A verb in the past, in English and in French.
    pattern=r"(?<! is)(?<!are)(?<! be) [a-z]{3,}ed (?:the|a|an|its|up|that|because)\b|[a-z]{2}ai(?:en)?t\b",
)  # fmt: skip
PASSING = (
    Cue(
        "Work done", 0.35,
        opening=r"(?:fix(?:ed)? ?: )?(?:(?!decided|agreed|learned|opted|settled|need|speed|embed|shared"
        r"|nested|cached|generated|vendored)[a-z-]{2,}ed|ran|wrote|built|made|kept|found|took|left|began"
        r"|rewrote|split|did|ajoute?e?s?|corrigee?s?|creee?s?|creation|correction|suppression|mise? a jour)\b"
        r"|新增|修复|添加|完成|更新",
    ),
    Cue(
        "Progress report", 0.3,
        opening=_label(
            "context|contexte|kontext|status|statut|mission|bilan|resultat|result|goal|objectif|scope|file"
            "|changed|verification|validation|test|evidence|summary|note de session|commit|branch|next|todo"
            "|blocker|blocked|progress"
        ) + r"|\[.{1,5}\]|\d[\d-]* —",
        pattern=r"[✅☑✔⏳⬜]|\d{8}|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b|\b\d+/\d+\b"
        r"|\b\d+\+? (?:tests|scenarios|erreurs|errors|failures|pass(?:ed)?|failed)\b",
    ),
    Cue(
        "Of the moment", 0.55,
        phrases="now, currently, yet, today, tomorrow, yesterday, already, remain, remains, remaining,"
        " pending, again, soon, so far, this session, next session, last session, this time, this story,"
        " this task, this pr, this change, this slice, this lesson, this phase, this pass, this round,"
        " next step, next phase, deferred, prioritize, backlog, ready for, is complete, are complete,"
        " maintenant, actuellement, aujourd'hui, cette session, prochaine session,"
        " pour l'instant, pas encore, reste, jetzt, ahora, 目前, 当前, 本次, 現在",
    ),
    Cue(
        "One occasion", 0.6,
        pattern=r"\bv\d+\.\d|\b(?:session|phase|lesson|module|step|etape|day|sprint|epic|task|feature|story|exercise)s?"
        r" #?\d|#\d|\b(?:us|p\d)-\d|\b20\d\d-\d\d|§",
    ),
    STORY,
    Cue(
        "Leans on its context", 0.5,
        opening=r"(?:this|that|these|those|it|its|they|both|so|but|and|then|also|which|here|the same|cela"
        r"|ceci|ce|cette|ces|mais|donc|das|dies)\b|\([2-9b-f]\)|"
        + _label("rationale|reason|raison|why|impact|fix|solution|problem|probleme|symptom|consequence"),
        phrases="above, below, ci-dessus, ci-dessous",
    ),
    Cue("Unfinished", 0.3, pattern=r"[:?：？,]$"),
)  # fmt: skip

_WORD = re.compile(r"[a-z]+(?:['-][a-z]+)*")
_CODE = re.compile(r"`[^`]*`")
_ORNAMENT = re.compile(r"[^\w\[(`]*(?:\(1\) )?")
_ALL = (*LASTING, *PASSING)
_OPENINGS = [(cue, re.compile(cue.opening).match) for cue in _ALL if cue.opening]
_PATTERNS = [(cue, re.compile(cue.pattern).search) for cue in _ALL if cue.pattern]


def _cues_by_phrase() -> dict[str, list[Cue]]:
    found = defaultdict(list)
    for cue in _ALL:
        for phrase in filter(None, cue.phrases.split(", ")):
            found[phrase].append(cue)
    return dict(found)


_BY_PHRASE = _cues_by_phrase()
_UNSPACED = re.compile("|".join(phrase for phrase in _BY_PHRASE if not phrase.isascii()))


def fold(text: str) -> str:
    return strip_accents(text.replace("’", "'")).lower()


def cues_in(text: str) -> set[Cue]:
    """Find a statement's cues. What stands in a code span is a name, whatever it spells."""
    folded = _CODE.sub("`_`", fold(text))
    words = _WORD.findall(folded)
    phrases = {*words, *map(" ".join, pairwise(words))}
    if not folded.isascii():
        phrases.update(_UNSPACED.findall(folded))
    bare = _ORNAMENT.sub("", folded, count=1)
    return {
        *(cue for phrase in phrases & _BY_PHRASE.keys() for cue in _BY_PHRASE[phrase]),
        *(cue for cue, opens in _OPENINGS if opens(bare)),
        *(cue for cue, holds in _PATTERNS if holds(bare) or (bare != folded and holds(folded))),
    }


def is_cue(word: str) -> bool:
    """Tell whether a folded word is only a cue. A trouble, such as a timeout, is a subject as well."""
    cues = {*_BY_PHRASE.get(word, ()), *(cue for cue, opens in _OPENINGS if cue.kind and opens(f"{word}:"))}
    return bool(cues - {TROUBLE} or re.match(RULE.pattern, f"{word} "))
