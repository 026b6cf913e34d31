"""Tokens in the names of files and folders."""

from functools import lru_cache

from memoryhub.core.secrets.source import MASK, lazy, merge

# Words and dates are shorter. A token that `-` and `_` happen to cut up still has capitals inside its pieces.
_CUE = lazy(r"[A-Za-z0-9]{15}|[a-z0-9][A-Z][A-Z0-9]")
_RUN = lazy(r"[A-Za-z0-9]{20,}")
_REST_OF_NAME = lazy(r"(?:[_-](?:[a-z]{3,12}|v?\d{1,4}|\d{8})){1,8}$")


def mask_path(path: str) -> str:
    """Mask the tokens in a path's names, keeping extensions and the words around a token."""
    return _masked(path) if _CUE().search(path) else path


@lru_cache(maxsize=4096)
def _masked(path: str) -> str:
    from memoryhub.core.secrets.keys import named_tokens, prefixed_tokens
    from memoryhub.core.secrets.kingfisher import scan_path
    from memoryhub.core.secrets.values import looks_random

    spans = [*prefixed_tokens(path), *named_tokens(path)]
    rest = path
    for start, end, _ in spans:
        rest = rest[:start] + " " * (end - start) + rest[end:]
    # Hashes and generated ids keep to one case, so they never load the scanner.
    if any(run not in (run.lower(), run.upper()) and looks_random(run) for run in _RUN().findall(rest)):
        spans += scan_path(rest)
    for start, end, _ in reversed(merge(spans)):
        words = _REST_OF_NAME().search(path, start + 20, end)
        path = path[:start] + MASK + path[words.start() if words else end :]
    return path
