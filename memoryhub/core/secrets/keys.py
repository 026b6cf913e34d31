"""Keys known by their shape: private keys, and the commonest tokens, also inside a file's name."""

import re
from collections.abc import Iterable, Iterator

from memoryhub.core.secrets.source import Source, Span, lazy
from memoryhub.core.secrets.values import looks_random

# Private keys, whole or cut short

_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINES = re.compile(r"(?:(?:[\s>]|\\n)*+[A-Za-z0-9+/=]{24,}+)++")


def private_keys(text: str) -> Iterator[Span]:
    for header in _KEY_HEADER.finditer(text):
        start = header.end()
        end = text.find("-----", start)
        if text.startswith("-----END", end) and re.search(r"[A-Za-z0-9+/]{24}", text[start:end]):
            yield Span(start, end, "private key")
        elif body := _KEY_LINES.match(text, start):
            yield Span(start, body.end(), "private key")


# Kingfisher checks lengths, checksums and what surrounds a token, so it passes over one that was cut short
# or is part of a name.

_PREFIXES = {
    "Anthropic key": r"sk-ant-[\w-]{20,}",
    "OpenAI key": r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    "Google key": r"AIza[\w-]{20,}",
    "GitHub token": r"(?:gh[pousr]|github_pat)_\w{20,}",
    "AWS key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "Slack token": r"xox[abeprs]-[\w-]{20,}",
    "Stripe key": r"[sr]k_(?:live|test)_\w{16,}",
    "memoryhub token": r"mhub_[\w-]{20,}",
    "JSON web token": r"eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]*",
    "GitLab token": r"gl(?:pat|dt|rt|ptt|ft)-[\w-]{20,}(?:\.\w\w\.\w{9}\b)?",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30,}",
    "npm token": r"npm_[A-Za-z0-9]{30,}",
    "PyPI token": r"pypi-AgE[\w-]{30,}",
    "Groq key": r"gsk_[A-Za-z0-9]{30,}",
    "OpenRouter key": r"sk-or-v1-[0-9a-f]{30,}",
    "DigitalOcean token": r"do[opr]_v1_[0-9a-f]{30,}",
    "Shopify token": r"shp(?:at|ca|pa|ss)_[0-9a-f]{30,}",
    "SendGrid key": r"SG\.[\w-]{22}\.[\w-]{30,}",
}
# Each of the patterns holds one of these, and a plain search for them rules out most words.
_STARTS = (
    "sk- AIza ghp_ gho_ ghu_ ghs_ ghr_ _pat_ AKIA ASIA xox k_live k_test mhub eyJ glpat gldt glft glrt glptt"
)
_STARTS += " hf_ npm_ pypi- gsk_ _v1_ shp SG."
_KINDS = list(_PREFIXES)
_PREFIXED = lazy(
    r"(?<![A-Za-z0-9])(?:" + "|".join(f"({pattern})" for pattern in _PREFIXES.values()) + ")", re.ASCII
)
_NOT_A_TOKEN = lazy(r"(?i:.*?(?:x{12}|your[_-]))|(?:(?:[A-Z]?[a-z]{1,14}\d{0,2}|\d{1,8})(?:[_-]|$))++$")
_LABELLED_NAME = lazy(r"(?i:token|secret|key|password|passwd)[_.-]([A-Za-z0-9]{16,}+)")
_HASH = lazy(r"[0-9a-f]{40}|[0-9a-f]{64}")


def tokens(source: Source, random_words: Iterable[int]) -> Iterator[Span]:
    words = source.long_words
    together = " ".join(set(words.values()))
    starts = [start for start in _STARTS.split() if start in together]
    for offset in {offset for start in starts for offset, word in words.items() if start in word}:
        yield from (span.shifted(offset) for span in prefixed_tokens(words[offset]))
    for offset in random_words:
        yield from (span.shifted(offset) for span in named_tokens(words[offset]))


def prefixed_tokens(word: str) -> Iterator[Span]:
    for match in _PREFIXED().finditer(word):
        if not _NOT_A_TOKEN().match(match[0]):
            yield Span(*match.span(), _KINDS[(match.lastindex or 1) - 1])


def named_tokens(word: str) -> Iterator[Span]:
    """Find the tokens that have a label in the same name, as in `api-token-….txt`."""
    for match in _LABELLED_NAME().finditer(word):
        # `cache-key-` and a hash is an everyday name.
        hashed = _HASH().fullmatch(match[1]) or (re.fullmatch("[0-9a-f]+", match[1]) and _is_plain_key(match))
        if not hashed and re.search(r"\d", match[1]) and looks_random(match[1]):
            yield Span(*match.span(1), "key or token")


def _is_plain_key(match: re.Match[str]) -> bool:
    before = match.string[max(match.start() - 4, 0) : match.start()].lower()
    return match[0].lower().startswith("key") and "api" not in before
