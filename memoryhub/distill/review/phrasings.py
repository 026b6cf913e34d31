"""How people word a correction, a rule or a decision to an agent, and what only looks like one.

The patterns are for English and French, as `demands.as_typed` gives them.
"""

import re
from typing import NamedTuple

from memoryhub.distill.review.cues import DECISION, RULE

CORRECTION, SAID_BEFORE, STOPPED = "Correction", "Said before", "Stopped the agent"

_PARTS = {
    "<clause>": r"(?:^(?:(?:ok|hey|no|wait|non) )?|[,;:(—-] ?"
    r"|\b(?:and|but|so|please|pls|plz|just|also|you|et|mais|donc|stp|surtout) )",
    "<start>": r"^(?:(?:ok|okay|hm+|ugh+|oh|ah|wait|hey|actually|yes|yeah|bon|euh|attends?|oui|mais)\W+)*",
    "<you>": r"\b(?:you|u)",
    # Not "don't know", "never got" or "always crashes".
    "<order>": r"(?!(?:know|worry|think|see|understand|get|got|care|mind|remember|have|bother|really"
    r"|\w+[^e\W]ed|\w+[^su\W]s)\b)\w",
    "<do>": r"(?:use|prefer|keep|put|write|call|run|pass|return|import|store|name|log|go)",
    # Not "is not", which tells of a trouble.
    "<not>": r"(?<!\bis)(?<!\bare)(?<!\bwas)(?<!\bdo)(?<!does)(?<!\bdid)(?<!\bits)(?<!\bim)(?<!still)"
    r"(?<!will)(?<!ould)(?<!\bor)(?<!\bif)(?<!\bam)(?<!\bhas)(?<!have)(?<!\bcan)(?<!\bwhy) not "
    r"(?!(?:sure|yet|found|a single|even|bad|much|really|very|to|\w+ing|\w+ed)\b)\w",
}


def _any_line_of(patterns: str) -> re.Pattern[str]:
    joined = "|".join(line.strip() for line in patterns.strip().split("\n"))
    return re.compile(re.sub("|".join(_PARTS), lambda found: _PARTS[found[0]], joined))


class Sign(NamedTuple):
    reason: str
    weight: float
    pattern: re.Pattern[str]


_AGAIN = r"""
    \bi(?:ve| have)? (?:already |just |literally )?(?:told <you>|said|asked (?:you|for))\b(?!.* sorry)
    \bdidnt i (?:tell|say|ask)|\bhow many times (?:do|have|must) i|\bfor the \w+ time[,:]|^again[,:]
    \b(?:second|third|\w+th|\d\w\w) time <you>
    <you> (?:keep|are still) \w+ing\b|\byoure still \w+ing\b|<you> (?:\w+ed|did|forgot|broke) .*\bagain\b
    \bje (?:t|te l|vous l?) ?a(?:i|vais) (?:deja )?(?:dit|demande)|\bj ai (?:deja )?dit\b
    \bcombien de fois (?:je|faut|dois)|^encore une fois[,:]|\b(?:tu as|t as) encore\b
"""
_STOP = r"""
    <clause>(?:stop|quit) (?:\w+ing|with the|les)\b|\benough with\b
    \b(?:can|could) (?:we|you|u) (?:please |pls )?not \w
    \b(?:arrete[rz]?|cesse[rz]?) (?:de|d|avec)\b
"""
_RULE = r"""
    <clause>(?:always|never|avoid) <order>|^(?:always|never|toujours)$
    <clause><do> .*(?<!who)(?<!that)(?<!which)(?<!\bit) (?:always|never)\b
    \bfrom now on\b|\bgoing forward\b|\bin (?:the )?future\b|\bnext time\b|\bas a rule\b
    ^(?:rule|regle|convention) ?:|\b(?:should|must|shall) (?:always|never)\b|\b(?:dont|not) ever\b
    \bwe (?:always|never|only|dont (?!have|need|know)\w+|do not|use|prefer)\b
    \b(?:our|the|house) (?:convention|rule|policy|style) is\b|\b(?:is|are) (?:banned|forbidden|off limits)\b
    ^(?:in|for|dans|sur) (?:this|our|ce|notre) (?:repo|project|codebase|team|projet|depot)\b
    \bi (?:prefer|hate|dont (?:like|want))\b|\bid rather\b|^remember(?: to| that| we|[,:])
    ^(?:all|every|each|any) (?:\S+ ){1,4}(?:must|should|needs?|ha(?:s|ve) to|go(?:es)?)\b
    \b(?:when|whenever|before|after|every time|if) <you> .*\b(?:always|never)\b
    ^(?:whenever|every time|each time) <you> |\b(?:after|before|for) (?:every|each) (?:change|commit|edit)
    \b(?:ask|check with) (?:me )?(?:before|first)|\bwithout (?:asking|my)\b|\bon purpose\b|\bby design\b
    <start>keep (?!going|trying|at it|working|on )\w+(?: \w+)? (?:under|below|short|small|simple|in|out)\b
    ^(?!users?\b)(?:\S+ ){1,3}must (?:be|not|have|use|go|stay)\b|\bi want .* (?:everywhere|always)\b
    ^for (?:all|any|new|every) .*\b<do>\b|<start>be (?:more |less )?(?:concise|brief|verbose|terse)
    \b(?:sont|est) toujours (?:en|dans)\b
    \bdesormais\b|\bdorenavant\b|\ba partir de maintenant\b|\ba l avenir\b|\bla prochaine fois\b
    <clause>(?:(?:ne|n|on|on ne) \w+ jamais|ne jamais|jamais d|evite[rz]?\b|toujours \w+(?:er|ir|re)\b)
    <clause>\w+(?:e|ez|ais|ets|is) toujours (?!pas|la meme|le meme)|^pense[sz]? a .*\b(?:chaque|toujours)\b
    \b(?:faut|doit|doivent|dois) (?:toujours|jamais|pas)\b|\bon (?:n )?utilise\b
    \bje (?:prefere|deteste|(?:ne )?veux (?:pas|plus))\b|^(?:retiens|souviens-toi|rappelle-toi)\b
"""
_DECISION = r"""
    \b(?:lets|let us|well|we will|were|ill|we should) (?:just )?(?:stick|stay|use|drop|switch|not)\b
    \b(?:lets|let us|well|we will|were|ill|we should) (?:just )?(?:keep (?!going)|standardi[sz]e)
    (?:<start>|\b(?:lets|us|well|will|were|ill|im|should) )(?:just )?(?:go|stick)(?:ing)? (?:with|for)\b
    <start>(?:option|plan|approach) \w+(?: then|,) ?.*\w
    ^\w+ it is\b(?! \w)|<start>(?:decision|decided|final answer) ?[:,]
    \b(?:we|i)(?:ve| have)? (?:decided|chose|settled on|agreed)\b
    \bon (?:va )?(?:part(?:ir)? sur|garder?|rester? (?:sur|avec|en)|prend|choisit|abandonne|utiliser)\b
    \b(?:va pour|partons sur|gardons|restons)\b|\b(?:on a|j ai) (?:decide|choisi)
"""
_CORRECTION = r"""
    <clause>(?:dont|do not) <order>|\bleave .* (?:alone|as is)\b|\bno more\b|\bhands off\b|, no (?!\w+\W*$)\w
    <start>(?:just |please |pls )?(?:use|utilise) \w|^(?:yes|ok|oui),? (?:but|mais) (?:without|sans|only)\b
    ^<you> (?:just )?(?:changed|deleted|removed|skipped|added|hardcoded|overwrote|used)\b
    ^(?:\S+ ){1,2}should(?:nt)? (?:be|use|not)\b.*(?:,|because)|^revert .*,|^this (?:isnt|is not) an? \w
    <you> (?:shouldnt|should (?:not|have)|forgot|broke|ignored|missed|didnt|cant just)\b
    \b(?:youre|you are|you were|you werent)(?: not)? supposed to\b|\bi (?:didnt|never) (?:ask|say|said|want)
    \b(?:thats|this is|that is|its) (?:(?:all|just|still) )?(?:wrong|incorrect|not (?:what|how|where|right))
    \b(?:thats|this is|that is) (?:way |far )?(?:too \w|a hack|overkill|unnecessary|the (?:wrong|old))
    <start>(?:wrong|not (?:that|this|like|there|in|on|with)|too \w+|only (?:<do>|touch|change|edit))\b
    \bway too\b|\bover-?engineer|^(?:less|fewer) \w|\b(?:revert|undo) (?:that|this|it)\W+\w
    \bonly (?:pls|please)\b
    <not>|\binstead\b|\brather than\b|<clause>prefer \w|\balready (?:exists|have a|has a)\b.*\b(?:re)?use\b
    \b(?:belongs?|lives?|should (?:go|live)) (?:in|under)\b|\bno need (?:for|to) \w+ \w
    <clause>(?:(?:ne|n) (?:\w+ez?|fais|mets) (?:pas|plus)|ne pas|(?:touche|mets|fais|utilise) pas)\b
    <start>(?:(?:c est |ce n est )?pas (?:ca|comme ca|ce que)|(?:pas|plus|trop|moins) d|c est faux)
    \b(?:tu as|t as) (?:oublie|casse)|\btu (?:n )?aurais (?:pas )?du\b|\w, pas (?!encore|sur\b|de souci)\w
    \b(?:utilise|mets|fais|passe)z? (?:.* )?pas\b|\bplutot (?:que|qu|des?|du|la|le|les|une?)\b|\bau lieu d
"""
# These two hold in a question as well.
AGAIN = Sign(SAID_BEFORE, 3.5, _any_line_of(_AGAIN))
STOP = Sign(CORRECTION, 3, _any_line_of(_STOP))
SIGNS = (
    AGAIN,
    STOP,
    Sign(RULE.reason, 3, _any_line_of(_RULE)),
    Sign(DECISION.reason, 2.5, _any_line_of(_DECISION)),
    Sign(CORRECTION, 2.2, _any_line_of(_CORRECTION)),
)
# It counts only as the first word of an answer.
NO = Sign(CORRECTION, 1.8, _any_line_of(r"<start>(?:no+|nope|nah|non|nan)\b"))

_NO = r"<start>(?:(?:no+|nope|nah|non|nan|pas de|plus d)\W+)+"
HARMLESS_NO = _any_line_of(
    rf"""
    {_NO}(?:problem|worries|idea|clue|thanks|thank you|rush|such|errors?|luck|changes?|difference|output)\b
    {_NO}(?:still|same|nothing|not (?:yet|really|now)|(?:thats|its|all) (?:fine|ok|okay|all|good|it))\b
    {_NO}(?:(?:it|that|i) )?(?:still|works|doesnt|didnt|havent)\b|{_NO}i dont (?!want|like)
    {_NO}(?:merci|rien|soucis?|probleme|erreurs?|toujours|c est (?:bon|parfait|bien)|ca (?:ira|va|marche))\b
    """
)
GOES_ON = _any_line_of(
    r"""
    \b(?:continue|resume|proceed|go (?:on|ahead)|carry on|keep going|try again|retry|hold on|one sec)\b
    \b(?:sorry|my bad|oops|never ?mind|nvm|vas-y|pardon|desole|reprends)\b
    """
)
_LEAD_IN = r"<start>(?:(?:please|pls|now|then|next|also|can you|could you|peux-tu|maintenant)\W+)*"
TASK = _any_line_of(
    rf"""
    {_LEAD_IN}(?:add|create|build|implement|write|fix|make(?! sure)|update|refactor|rename|generate|move)\b
    {_LEAD_IN}(?:replace|find|show|explain|review|check|look|investigate|set up|convert|(?:i|we) need)\b
    {_LEAD_IN}(?:ajoute|cree|ecris|corrige|implemente|explique|regarde|remplace)\b
    """
)
QUESTION = _any_line_of(
    r"""
    <start>(?:why|what|whats|how|where|which|who|should|shall|can|could|would|is|are|does|did|any reason)\b
    <start>(?:do (?:we|you|i|they)|pourquoi|comment (?:on|je|faire|ca)|est-ce|qu est|quel\w*|peux-tu)\b
    .*\?\W*$
    """
)
# "It shows the id instead of the name" reports a fault of the program's, not of the agent's.
FAULT_REPORT = _any_line_of(
    r"""
    \b(?:shows|returns|displays|prints|says|gives|throws|affiche|renvoie) .*\b(?:instead|not|lieu)\b
    \b(?:i get|i see|i got|im getting|getting) .*\b(?:instead|not)\b
    """
)
# How an agent begins when it has been corrected, in whatever words that was.
_CONCESSION = _any_line_of(
    r"""
    \W*(?:(?:sorry|ah|oh|yes|oui)\W+)?(?:youre|you are) (?:\w+ )?(?:right|correct)\b
    \W*(?:good (?:catch|point)|fair point|my (?:mistake|bad)|sorry\W+i should|tu as raison|vous avez raison)\b
    """
)
CONCEDED = Sign(CORRECTION, 2, _CONCESSION)
BECAUSE = _any_line_of(r"\b(?:because|since|cause|cuz|bc|otherwise|so that|parce|car|sinon|vu que)\b")
FOR_NOW = _any_line_of(r"\b(?:for now|yet|this time|right now|today|pour l instant|cette fois)\b")

# A line, as it was typed, of a log, a trace, code or a quotation.
PASTED = _any_line_of(
    r"""
    \s*(?:[>$<{}|]|@@|//|/\*|\[(?!Image)\w|\d{4}-\d\d-\d\d|\d+:\d+[: ]|at \S+ \(|File ")
    \s*(?:npm (?:ERR|WARN|warn|error)|(?:ERROR|WARN\w*|INFO|DEBUG|FAIL\w*|E) |\S{1,200}:\d+[: ])
    \s*(?i:\S{0,60}(?:error|exception|warning)|fatal|hint|help|remote)\S{0,20}:
    (?: {4}|\t)(?!\s*[*-] )|\s*[\w. ]{1,40} = \S|.*(?:[;{}]\s*$|[;{})] +(?://|#) )
    """
)
