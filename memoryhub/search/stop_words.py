"""Words that shape a question and say nothing of its subject. They are indexed, and dropped from queries."""

from collections.abc import Sequence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH = _words(
    """
    a about after again all also am an and any anything are as at be because been before being both but by
    can could did didn didnt do does doesn doesnt doing don done dont during each ever for from had has have
    having he her here hers herself him himself his how i if in into is isn isnt it its itself just many me
    might much must my no not of on or other our ours s shall she should so some something such t than that
    the their theirs them themselves then there these they this those to too us very was wasn wasnt we were
    what when where whether which while who whom whose why will with would you your
    """
)
# Without accents, as terms are.
FRENCH = _words(
    """
    a afin ai ainsi alors apres as au aucun aucune aupres aussi autre autres aux avaient avait avant avec
    avez avoir avons ayant ca car ce ceci cela celle celles celui ces cet cette ceux chaque chez combien comme
    comment dans de depuis des donc dont du elle elles en encore entre est et etaient etait ete etre eu eux
    faire fait faut il ils je la laquelle le lequel les lesquelles lesquels leur leurs lors lorsque lui ma
    mais me meme mes moi moment mon ne ni nos notre nous on ont ou par parce pas pendant peut plus pour
    pourquoi qu quand que quel quelle quelles quels qui quoi sa sans se ses si soit sommes son sont sous sur
    t ta te tes ton tous tout toute toutes tres trop tu un une vers vos votre vous y
    """
)
GERMAN = _words(
    """
    aber als auch auf aus bei das dass dem den der des die durch ein eine einem einen einer es fur im immer
    ist jede jeder jedes mit muss nach nicht noch nur oder sich sie sind uber und vom von vor wenn werden wie
    wird wurde zu zum zur
    """
)
OF_THE_PAST = _words("when did was were had happened session quand avons avait etait ete")
# After "we", they frame a question: "what did we decide about retries?" is about retries.
WE = _words("we i on nous je")
OF_ASKING = _words(
    """
    agree agreed conclude decide decided discuss discussed know learn learned mention note said say talk
    appris conclu convenu decide discute dit parle
    """
)
# French function words that English, or a programmer, uses as a subject.
_ALSO_SUBJECTS = _words("ai ca car comment eu moment mon par plus pour sans ses son ton")
_ONLY_FRENCH, _ONLY_ENGLISH = FRENCH - _ALSO_SUBJECTS - ENGLISH, ENGLISH - FRENCH


def is_french(words: Sequence[str]) -> bool:
    """Tell whether these words are French, by their stop words. False if they cannot tell."""
    return len(_ONLY_FRENCH.intersection(words)) > len(_ONLY_ENGLISH.intersection(words))


def stop_words_for(words: Sequence[str]) -> frozenset[str]:
    return FRENCH if is_french(words) else ENGLISH
