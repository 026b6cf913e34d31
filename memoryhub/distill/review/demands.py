"""What a correction asks for and against, so that two can be compared however short they are.

"no, use pnpm not npm" is `++pnpm --npm`. A sign says wanted or unwanted, and a doubled one that the word
is what the sentence points at.
"""

import math
import re
from functools import lru_cache

from memoryhub.distill.review.cues import fold
from memoryhub.search.stop_words import ENGLISH, FRENCH
from memoryhub.search.terms import stem

# From here up, two demands are the same one.
SAME_DEMAND = 0.55

_POINTED_AT_WEIGHT, _PLAIN_WEIGHT = 1.8, 0.4


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DENIALS = _words(
    "no not dont never stop quit avoid without shouldnt mustnt cant remove delete drop hate less fewer too"
    " against ne n pas jamais sans arrete arretez evite evitez eviter trop moins enleve supprime retire"
)
# After these, what is named is wanted, unless a denial stands just before.
_TURNS = _words("but use prefer only always mais utilise toujours")
_POINTERS = _words("use uses using used with not prefer utilise utiliser avec pas")
# They give a correction its tone, and say nothing of its subject.
_TONE = _words(
    """
    no nope nah non nan ok okay yes yeah hmm ugh oh wait hey please pls plz stp svp thanks merci sorry
    actually really just already again still ever always never told tell said say asked ask times time many
    much more stop quit keep keeps dont didnt doesnt shouldnt cant wont isnt thats its youre ive im id ill
    lets let well use uses using used go going stick want need needs prefer rather instead remember forget
    forgetting sure make making add adding added put putting write writing everywhere anywhere everything
    anything every all here now forward future next last like way wrong right thing things stuff one repo
    project codebase should must avoid without only alone leave because since otherwise why how fine good u
    hate less fewer remove drop delete decided get got even also once second third seriously
    deja dit encore fois toujours jamais arrete arretez utilise utiliser mets mettre ajoute ajouter partout
    faut veux prefere plutot lieu ici projet evite evitez eviter trop moins parce part garde ca fais faire
    bon enleve supprime retire desormais maintenant partir sans
    """
)
# Many different corrections hold these.
_PLAIN = frozenset(
    map(
        stem,
        _words("code file fichier test run running lance change function new old existing line first work"),
    )
)
_SAME_AS = {
    stem(word): stem(group[0])
    for group in map(
        str.split,
        (
            "change touch edit modify modifie rewrite alter",
            "comment commentaire",
            "database db",
            "dependency dep deps dependance",
            "main master",
            "run lance execute",
            "file fichier",
            "lint linter",
        ),
    )
    for word in group
}
_STOP_WORDS = (frozenset(ENGLISH) | frozenset(FRENCH) | _TONE) - {"comment"}

_CONTRACTION = re.compile(r"(?<=\w)'(?=(?:t|s|re|ve|ll|d|m)\b)")
_SLIPS = {"alwasy": "always", "allways": "always", "alway": "always", "nver": "never", "nevr": "never"}
_SLIPS |= {"dnot": "dont", "dotn": "dont", "dnt": "dont", "stpo": "stop", "isntead": "instead"}
_SLIP = re.compile(rf"\b(?:{'|'.join(_SLIPS)})\b")
# Each says, in other words, that what follows is unwanted.
_REPROACH = re.compile(
    r"\b(?:instead of|rather than|au lieu d\w*|plutot qu\w*|(?:why (?:are|did|do) )(?:you|u)"
    r"|leave(?=.* alone)|(?:you|u) keep(?! forg)|(?:you|u)(?= \w+ed .*again))\b"
)
_REMINDER = re.compile(r"\b(?:(?:dont|do not|never) forget|n oublie pas|you (?:didnt|did not))\b")
_TOKEN = re.compile(r"\w+(?:[-./]\w+)*|[,;:.!?—(]")


def as_typed(text: str) -> str:
    """Fold a text so that "Don't" is "dont" and "t'ai" is "t ai", with common slips mended."""
    bare = _CONTRACTION.sub("", fold(text)).replace("'", " ").replace("`", "")
    return _SLIP.sub(lambda found: _SLIPS[found[0]], bare)


def demand_of(text: str) -> str:
    """Write down what a text asks. Empty if it names nothing, as in "no, don't do that"."""
    signs: dict[str, str] = {}
    is_wanted, before = True, ""
    tokens = _TOKEN.findall(_REPROACH.sub("not", _REMINDER.sub("always", as_typed(text))))
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if not token[0].isalnum() or (token in _TURNS and before not in {*_DENIALS, "to", "ever", "de", "d"}):
            is_wanted = True
        elif token in ("without", "sans"):
            is_wanted = not is_wanted
        elif token in _DENIALS:
            # "no we use pnpm" denies nothing that it names.
            is_wanted = token == "no" and following in (
                "we",
                "i",
                "its",
                "it",
                "the",
                "that",
                "thats",
                "just",
            )
        elif term := term_of(token):
            signs.setdefault(term, ("+" if is_wanted else "-") * (2 if before in _POINTERS else 1))
        before = token
    return " ".join(signs[term] + term for term in sorted(signs))


def term_of(word: str) -> str:
    """Give the term under which a folded word is compared. Empty if it names nothing."""
    if word in _STOP_WORDS or len(word) < 2 or not word[0].isalpha():
        return ""
    return _SAME_AS.get(stem(word), stem(word))


@lru_cache(maxsize=20_000)
def weights_of(demand: str) -> dict[str, float]:
    """Weigh a demand's terms, each with one sign, so that their squares add up to 1."""
    weights = {}
    for each in demand.split():
        term = each.lstrip("+-")
        is_pointed_at = len(each) - len(term) > 1
        weights[each[0] + term] = (
            _PLAIN_WEIGHT if term in _PLAIN else _POINTED_AT_WEIGHT if is_pointed_at else 1
        )
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


def likeness(one: str, other: str) -> float:
    """Measure how nearly two demands are the same, from 0 to 1."""
    own, theirs = weights_of(one), weights_of(other)
    return sum(own[term] * theirs[term] for term in own.keys() & theirs.keys())
