"""The wording by which a statement gives something up, takes it up or denies it.

It is English and French, with the commonest cues of German and Chinese, and has no accents.
"""

import re

from memoryhub.search.terms import is_unspaced, terms_of


def any_of(phrases: str) -> str:
    """Build a pattern that finds any of these comma-separated phrases, as whole words."""
    ordered = sorted(_split(phrases), key=len, reverse=True)
    spaced = "|".join(phrase for phrase in ordered if not is_unspaced(phrase))
    return "|".join([rf"(?<![\w/.@-])(?:{spaced})(?![\w/-]|\.\w)", *filter(is_unspaced, ordered)])


def _split(phrases: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in phrases.split(",")]


def _finder(phrases: str) -> re.Pattern[str]:
    return re.compile(any_of(phrases), re.IGNORECASE)


_OF_REVERSAL = {
    "adopts": """switched to, switch to, switching to, switched back to, migrated to, moved to, went back to,
        reverted to, now use, now uses, now using, now allow, now allows, re-enabled, reenabled,
        reintroduced, reinstated, brought back, adopted, reactiver, reintroduit, retour a, passage a,
        utilise desormais, 改用""",
    # What is given up comes next.
    "leaves": """stop using, stopped using, we stopped, gave up, gave up on, got rid of, away from, moved off,
        decided against, no longer use, no longer uses, no longer using, no longer need, no longer needs,
        we no longer, do not use, don't use, never use, ne pas utiliser, ne plus, plus besoin,
        utilise plus, utilisons plus, 不再""",
    "compares": "instead of, rather than, au lieu, plutot que, statt",
    # What is given up came before.
    "ends": """no longer, is obsolete, are obsolete, is gone, are gone, was a mistake, is unnecessary,
        est inutile, est obsolete, n'est plus, ne sont plus, nicht mehr""",
    # It comes next or, in the passive, before.
    "verb": """removed, dropped, deleted, reverted, abandoned, retired, deprecated, disabled, replaced,
        superseded, scrapped, ditched, discontinued, withdrawn, overturned, eliminated, uninstalled,
        rolled back, ripped out, phased out, renamed, turned off, switched off, supprime, supprimee,
        supprimes, supprimees, retire, retiree, retires, retirees, abandonne, abandonnee, abandonnes,
        remplace, remplacee, remplaces, remplacees, annule, annulee, desactive, desactivee, rejete, rejetee,
        renomme, entfernt, ersetzt, verworfen, 移除, 删除, 废弃, 弃用, 放弃""",
    # Only of a decision: lists and edges are reversed too.
    "reverses": "reversed, reverse, reversing, reverting",
    # These count where they open a clause. Elsewhere they tell what a program does.
    "order": """remove, drop, dropping, revert, abandon, deprecate, disable, replace, replacing,
        removal of, supprimer, suppression, retirer, retrait, abandonner, remplacer, remplacement, annuler,
        desactiver, desactivation""",
    # Followed by "from" the old, or by the thing and "to" the new.
    "changes": """switched, switch, switching, migrated, migrate, moved, changed, raised, lowered, increased,
        reduced, upgraded, downgraded, migration, passage, migre, bascule""",
}
_OF_DENIAL = {
    "ban": "forbidden, banned, prohibited, interdit, interdite, interdits",
    "denial": """never, not, no, don't, dont, doesn't, can't, cannot, won't, mustn't, shouldn't, isn't,
        aren't, avoid, without, jamais, pas, sans, aucun, aucune, eviter, evite, avoids,
        nie, niemals, nicht, kein, keine,
        不要, 禁止""",
}
# The name of the group that matched is the kind of cue. Where two start alike, the first listed wins.
_KINDS = "|".join(f"(?P<{kind}>{any_of(phrases)})" for kind, phrases in (_OF_REVERSAL | _OF_DENIAL).items())
CUE = re.compile(rf"(?<![a-z])(?=\w)(?:{_KINDS})", re.IGNORECASE)
# A passage that tells of a reversal holds one of these index terms.
CUE_TERMS = frozenset(
    terms_of(max(phrase.split(), key=len))[0] for phrase in _split(",".join(_OF_REVERSAL.values()))
) | {*terms_of("anymore more")}

CLAUSE_END = re.compile(
    r"[,;:.!?](?:\s|$)|[()|，；。：（）—]|\s(?:[-–→]|--|[-=]>)\s|"
    + any_of("because, since, so, but, then, which, car, parce, mais, puis, donc"),
    re.IGNORECASE,
)
_LINKS = "with, by, to, for, in favou?r of, par, vers, au profit"
SUCCESSOR = _finder(_LINKS)
OBJECT_END = _finder(
    f"{_LINKS}, from, in, on, at, as, that, when, after, before, dans, sur, pour, qui, avec, depuis"
)
BY_IN_GERMAN = _finder("durch")
FROM = _finder("from, de")
TO = _finder("to, vers")
AND = re.compile(rf"\s[+&]\s|{any_of('and, et, und')}", re.IGNORECASE)
PASSIVE = re.compile(r"\b(?:is|are|was|were|been|got|est|sont|ete|wurde) (?:\w+ly |now )?$", re.IGNORECASE)
# After a French participle, it says from where.
OUT_OF = re.compile(r"\s*(?:d[eu]s?\s|d')", re.IGNORECASE)
# "Reversed the decision to ship ZIP files" gives up ZIP files.
DECISION_TO = re.compile(r"\s*(?:\S+\s+){0,2}(?:decision|rule|choice|plan)\s+(?:to|that|about|on|of|de)\b")
# What is reverted "to" something is only set back.
SET_BACK = re.compile(r"revert\w* (?:\S+ ){1,3}(?:to|→|->) ", re.IGNORECASE)
# With one of these, "instead of" tells of a choice. Without, it as often tells of a slip.
CHOICE = re.compile(
    any_of("now, decided, decision, chose, switched, going forward, desormais, maintenant, decide, jetzt")
    + r"|^(?:we )?(?:use|utiliser)\b",
    re.IGNORECASE,
)
# After "no longer", these end the thing itself. Anything else ends only what is said of it.
NO_LONGER = _finder("no longer, plus, nicht mehr")
NEEDED = re.compile(
    r"\s*(?:$|in use|(?:need|use|necessa|require|exist|support|appl|hold|true|valid|util|gebraucht)\w*)",
    re.IGNORECASE,
)
# "Dropped from 900 to 700 lines" gives nothing up.
FROM_A_FIGURE = re.compile(r"from \W?\d[\d,.]* to ", re.IGNORECASE)
# With a denial, these tell of a change.
ANY_MORE = _finder("any more, anymore, any longer, from now on, desormais")
REASON = _finder("because, since, so that, otherwise, parce, car, sinon")
# "Never push without the tests" forbids neither.
CONDITION = _finder("without, unless, until, before, except, sans, avant, sauf, ohne")
# These forbid, where another denial may only describe.
FORBIDS = re.compile(
    any_of(
        """never, do not, don't, must not, mustn't, should not, shouldn't, not allowed, avoid, forbidden,
        banned, prohibited, ne pas, ne jamais, ne doit, ne doivent, interdit, interdite, nie,
        niemals, 不要, 禁止"""
    )
    + r"|, not (?!(?:in|on|at|by|from) )|^no ",
    re.IGNORECASE,
)
# Before a cue, these make it a plan, a condition or a test.
NOT_DONE = _finder(
    """if, unless, when, should, could, would, may, might, must, can, be, todo, next, consider, whether,
    verify, verified, si, faut, doit, peut, devrait, etre, envisager, verifier"""
)
TROUBLE = re.compile(
    r"\b(?:fail(?:s|ed)?|broken?|breaks|bug(?:gu?e\w*)?|crash\w*|wrong|flaky|problem\w*|caused|too \w+"
    r"|echec|echou\w+|casse\w*|incompatibles?|inutile|obsolete)\b",
    re.IGNORECASE,
)


def has_cue(text: str) -> bool:
    """Tell quickly whether a text may tell of a reversal."""
    return not CUE_TERMS.isdisjoint(terms_of(text))
