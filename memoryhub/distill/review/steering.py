"""Finds where a person steers an agent: corrects it, gives it a rule or makes a decision.

The patterns are for English and French as they are typed: see `as_typed`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memoryhub.distill.review.cues import DECISION, REASON, RULE
from memoryhub.distill.review.demands import as_typed, demand_of
from memoryhub.distill.review.statements import Statement, cut_statements

CORRECTION, SAID_BEFORE, STOPPED = "Correction", "Said before", "Stopped the agent"

_CARDS_A_TURN = 5
# A turn that is longer is mostly a brief, or something pasted.
_LONG_TURN_CHARACTERS = 1_500
_LONG_WORDS = 45
_LONGEST_STATEMENT = 1_200


class Steer(NamedTuple):
    statement: Statement
    score: float
    reasons: list[str]


class _Sign(NamedTuple):
    reason: str
    weight: float
    pattern: re.Pattern[str]


def _sign(reason: str, weight: float, *patterns: str) -> _Sign:
    return _Sign(reason, weight, re.compile("|".join(patterns)))


_CLAUSE = r"(?:^|[,;:(—-] ?|\b(?:and|but|so|please|pls|plz|just|also|you|et|mais|donc|stp|surtout) )"
_FILLERS = r"^(?:(?:ok|okay|hmm+|ugh+|oh|ah|wait|hey|well|actually|yes|yeah|bon|euh|attends?|oui|mais)\W+)*"
_NOT_AN_ORDER = (
    r"(?!(?:know|worry|think|see|understand|get|care|mind|remember|have|bother|really|\w+[^e\W]ed)\b)"
)

# It holds in a question too.
_AGAIN = _sign(
    SAID_BEFORE, 3.5,
    r"\bi(?:ve| have)? (?:already |just |literally )?(?:told (?:you|u)|said|asked (?:you|for))\b",
    r"\bdidnt i (?:tell|say|ask)|\bhow many times (?:do|have|must) i|\bfor the \w+ time[,:]|^again[,:]",
    r"\b(?:you|u) (?:keep|are still|re still) \w+ing\b|\b(?:you|u) \w+ .*\bagain\b(?! ?\?)",
    r"\bje (?:t|te l|vous l?) ?a(?:i|vais) (?:deja )?(?:dit|demande)|\bj ai (?:deja )?dit\b",
    r"\bcombien de fois (?:je|faut|dois)|^encore une fois[,:]|\b(?:tu as|t as) encore\b",
)  # fmt: skip
_STOP = _sign(
    CORRECTION, 3,
    _CLAUSE + r"(?:stop|quit) (?:\w+ing|with the)\b", r"\b(?:arrete[rz]?|cesse[rz]?) (?:de|d|avec)\b",
)  # fmt: skip
_SIGNS = (
    _AGAIN,
    _STOP,
    _sign(
        RULE.reason, 3,
        _CLAUSE + rf"(?:always|never|avoid) {_NOT_AN_ORDER}(?!(?:got|mind|\w+[^s\W]s)\b)\w",
        r"\bfrom now on\b|\bgoing forward\b|\bin (?:the )?future\b|\bnext time\b|\bas a rule\b",
        r"^(?:rule|regle|convention) ?:|\b(?:should|must|shall) (?:always|never)\b|\b(?:dont|not) ever\b",
        r"\bwe (?:always|never|only|dont (?:use|do|allow|want|commit)|do not|use|prefer)\b",
        r"^(?:in|for|dans|sur) (?:this|our|ce|notre) (?:repo|project|codebase|team|projet|depot)\b",
        r"\bi (?:prefer|hate|dont (?:like|want))\b|\bid rather\b|^remember(?: to| that| we|[,:])",
        r"^(?:all|every|each|any) (?:\S+ ){1,4}(?:must|should|needs?|ha(?:s|ve) to|go(?:es)?)\b",
        r"\b(?:when|whenever|before|after|every time) (?:you|u) .*\b(?:always|never)\b",
        r"\bask (?:me )?(?:before|first)",
        r"\bdesormais\b|\bdorenavant\b|\ba partir de maintenant\b|\ba l avenir\b|\bla prochaine fois\b",
        _CLAUSE + r"(?:(?:ne|n) \w+ jamais|ne jamais|jamais d|evite[rz]?\b|toujours \w+(?:er|ir|re)\b)",
        _CLAUSE + r"\w+(?:e|ez|ais|ets|is) toujours (?!pas|la meme|le meme)",
        r"\b(?:faut|doit|doivent|dois) (?:toujours|jamais|pas)\b|\bon (?:n )?utilise\b",
        r"\bje (?:prefere|deteste|(?:ne )?veux (?:pas|plus))\b|^(?:retiens|souviens-toi|rappelle-toi)\b",
    ),
    _sign(
        DECISION.reason, 2.5,
        r"\b(?:lets|let us|well|we will|were|ill|we should) (?:just )?(?:go(?:ing)? (?:with|for)"
        r"|stick|stay|use"
        r"|keep (?!going)|drop|switch|standardi[sz]e|not)",
        _FILLERS + r"(?:go|going|stick) with\b|^\w+ it is\b(?! \w)|^decision ?:",
        r"\b(?:we|i)(?:ve| have)? (?:decided|chose|settled on|agreed)\b",
        r"\bon (?:va )?(?:part(?:ir)? sur|garder?|rester? (?:sur|avec|en)|passer? (?:a"
        r"|sur) (?!la suite)|prend"
        r"|choisit|abandonne|utiliser)|\b(?:va pour|partons sur|gardons|restons)\b|\b(?:on a"
        r"|j ai) (?:decide|choisi)",
    ),
    _sign(
        CORRECTION, 2.2,
        _CLAUSE + rf"(?:dont|do not) {_NOT_AN_ORDER}\w|\bleave .* alone\b|\bno more\b|\bhands off\b",
        r"\b(?:you|u) (?:shouldnt|should (?:not|have)|werent supposed|forgot|broke|ignored|missed|didnt)\b",
        r"\b(?:thats|this is|that is|its) (?:(?:all|just|still) )?(?:wrong|incorrect|not (?:what"
        r"|how|where|right))",
        _FILLERS + r"(?:wrong|not (?:that|this|like|there|in|on|with)|too (?:many|much|\w+)|only \w+)\b",
        r"\b(?:way|far) (?:too|over)|\bover-?engineer|^(?:less|fewer) \w|\b(?:revert|undo) (?:that"
        r"|this|it)\W+\w",
        _CLAUSE + r"(?:use|prefer|keep|put|write|call|run) .*\b(?:not|instead|rather than|over)\b",
        r"^\S+(?: \S+)?,? not (?!\w+(?:ing|ed)\b|found|sure|yet)\S+$|\w, not (?!sure|yet|\w+ing\b)\w",
        _CLAUSE + r"(?:(?:ne|n) (?:\w+e[z]?|fais|mets) (?:pas|plus)|ne pas|(?:touche|mets|fais"
        r"|utilise) pas)\b",
        _FILLERS + r"(?:(?:c est |ce n est )?pas (?:ca|comme ca|ce que)|(?:pas|plus|trop|moins) d"
        r"|c est faux)",
        r"\b(?:tu as|t as) (?:oublie|casse)|\btu (?:n )?aurais (?:pas )?du\b|\w, pas (?!encore"
        r"|sur\b|de souci)\w",
        r"\b(?:utilise|mets|fais|passe)z? (?:.* )?(?:plutot|au lieu|a la place|pas)\b",
    ),
)  # fmt: skip
_NO = _sign(CORRECTION, 1.8, _FILLERS + r"(?:no+|nope|nah|non|nan)\b")
_HARMLESS = re.compile(
    _FILLERS
    + r"(?:(?:no+|nope|nah|non|nan|pas de|plus d)\W+)+(?:problem|worries|idea|thanks|thank you|rush|such"
    r"|errors?|luck|change|difference|output|still|same|not yet|(?:thats|its|all) (?:fine|ok|all|good|it)"
    r"|(?:it|that) (?:still|works|doesnt|didnt)|i (?:dont|didnt|havent)|merci|soucis?|probleme"
    r"|erreurs?|toujours"
    r"|c est bon|ca (?:ira|va|marche))"
)
_GOES_ON = re.compile(
    r"\b(?:continue|go (?:on|ahead)|carry on|try again|sorry|my bad|oops|vas-y|pardon|desole)"
)
_TASK = re.compile(
    _FILLERS + r"(?:(?:please|pls|now|then|next|also|can you|could you|peux-tu|maintenant)\W+)*"
    r"(?:add|create|build|implement|write|fix|make(?! sure)|update|refactor|rename|generate|move|replace|find"
    r"|show|explain|review|check|look|investigate|i need|ajoute|cree|ecris|corrige|implemente"
    r"|explique|regarde)\b"
)
_QUESTION = re.compile(
    _FILLERS + r"(?:why|what|whats|how|where|which|who|should|shall|can|could|would|is|are|does|did"
    r"|do (?:we|you|i|they)|pourquoi|comment (?:on|je|faire|ca)|est-ce|qu est|quel\w*|peux-tu)\b|.*\?\W*$"
)
_BECAUSE = re.compile(r"\b(?:because|since|cause|cuz|bc|otherwise|so that|parce|car|sinon|vu que)\b")
_FOR_NOW = re.compile(r"\b(?:for now|yet|this time|right now|today|pour l instant|cette fois)\b")
_SENTENCE_END = re.compile(r"(?<=[.!?]) +")
# A line of a log, of a trace, of code or of a quotation.
_PASTED = re.compile(
    r"\s*(?:[>$<{}@|]|//|/\*|\[\w|\d{4}-\d\d-\d\d|\d\d:\d\d|at \S+ \(|File \"|npm (?:ERR|WARN|warn|error)"
    r"|(?:ERROR|WARN\w*|INFO|DEBUG|FAIL\w*|E) |(?i:\S*(?:error|exception|warning)|fatal|hint|help)\S*:"
    r"|\S+:\d+[: ]|\d+:\d+ )|(?: {4}|\t)(?![\s*-])|.*(?:[;{}]\s*$|[;{})] +(?://|#) )|\s*[\w. ]{1,40} = \S"
)
_LEAD = re.compile(r"(?i)(?:(?:no+|nope|nah|non|ugh+|hmm+|wait|again|ok|actually)(?: no+n?)*[,.!:]+\s+)+")


def steers_in(lines: Sequence[str], *, is_reply: bool = True, has_stopped: bool = False) -> list[Steer]:
    """Find the statements of a person's turn that steer, the likeliest first.

    `is_reply` says that the agent had spoken, and `has_stopped` that the person then stopped it.
    """
    text = "\n".join("" if _PASTED.match(line) else line for line in lines)
    is_long = len(text) > _LONG_TURN_CHARACTERS
    found: dict[str, Steer] = {}
    for index, statement in enumerate(cut_statements(text)):
        if len(statement.text) > _LONGEST_STATEMENT:
            continue
        typed, is_first = as_typed(statement.wording), not index
        signs = set(_signs_in(typed, answers=is_reply and is_first))
        # "Add a page, and don't change the header" is about that page.
        if not has_stopped and (_TASK.match(typed) or not is_reply or (is_long and not is_first)):
            signs = {sign for sign in signs if sign.reason != CORRECTION or _may_last(sign, typed, is_long)}
        stops = has_stopped and is_first and bool(signs or _redirects(typed))
        if (signs or stops) and demand_of(statement.wording):
            steer = _weigh(statement, typed, signs, stops)
            found.setdefault(statement.text_hash, steer._replace(score=steer.score * (0.7 if is_long else 1)))
    return sorted(found.values(), key=lambda steer: -steer.score)[:_CARDS_A_TURN]


def without_protest(text: str) -> str:
    """Drop the "no," that a correction starts with, which an entry has no use for."""
    return text[found.end() :] if (found := _LEAD.match(text)) else text


def _signs_in(typed: str, answers: bool) -> Iterator[_Sign]:
    for index, sentence in enumerate(_SENTENCE_END.split(typed)):
        if _QUESTION.match(sentence):
            yield from (sign for sign in (_AGAIN, _STOP) if sign.pattern.search(sentence))
        elif not (_HARMLESS.match(sentence) and not _BECAUSE.search(sentence)):
            yield from (sign for sign in _SIGNS if sign.pattern.search(sentence.rstrip(".! ")))
            if answers and not index and _NO.pattern.match(sentence) and not _HARMLESS.match(typed):
                yield _NO


def _may_last(sign: _Sign, typed: str, is_long: bool) -> bool:
    """Tell whether a correction that answers nothing is an order of its own, and no detail of a task."""
    return sign is _STOP or not (is_long or _TASK.match(typed))


def _redirects(typed: str) -> bool:
    return not (_QUESTION.match(typed) or _GOES_ON.search(typed) or _TASK.match(typed))


def _weigh(statement: Statement, typed: str, signs: set[_Sign], stops: bool) -> Steer:
    weights = {sign.reason: sign.weight for sign in sorted(signs, key=lambda sign: sign.weight)}
    weights |= {STOPPED: 1.5} if stops else {}
    weights |= {REASON.reason: 1.5} if _BECAUSE.search(typed) else {}
    reasons = sorted(weights, key=lambda reason: (-weights[reason], reason))
    score = 1 + sum(weights[reason] * 0.6**rank for rank, reason in enumerate(reasons))
    score *= min(1, _LONG_WORDS / len(typed.split())) ** 0.5 * (0.7 if _FOR_NOW.search(typed) else 1)
    return Steer(statement, score, reasons[:2])
