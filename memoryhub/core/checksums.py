"""A wave's file list, in the format of `sha256sum`."""

from collections.abc import Mapping

from memoryhub.core.text import sha256

_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r"})


def format_checksums(hashes: Mapping[str, str]) -> bytes:
    lines = []
    for path, digest in sorted(hashes.items()):
        escaped = path.translate(_ESCAPES)
        marker = "" if escaped == path else "\\"
        lines.append(f"{marker}{digest}  {escaped}\n")
    return "".join(lines).encode()


def wave_digest(hashes: Mapping[str, str]) -> str:
    """Compute the hash that identifies a wave by all its files, SHA256SUMS among them.

    They are given as path in the wave to hash.
    """
    return sha256(format_checksums(hashes))
