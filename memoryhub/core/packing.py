"""Contents, compressed alone or as their difference from another."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["UnpackingError", "pack", "unpack", "zstd"]

_SMALLEST_BASE = 8
_WINDOW_BITS = range(10, 28)


class UnpackingError(ValueError):
    """Packed bytes are damaged, or were packed against another base."""


def pack(content: bytes, base: bytes = b"") -> bytes:
    """Compress a content. What it shares with `base` takes next to no room."""
    if len(base) < _SMALLEST_BASE:
        return zstd.compress(content)
    bits = min(max((len(base) + len(content)).bit_length(), _WINDOW_BITS[0]), _WINDOW_BITS[-1])
    # Without both, only the last megabytes of a large base would be searched.
    options: dict[int, int] = {
        zstd.CompressionParameter.window_log: bits,
        zstd.CompressionParameter.enable_long_distance_matching: True,
    }
    return zstd.compress(content, options=options, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)


def unpack(packed: bytes, base: bytes = b"", *, limit: int = sys.maxsize - 1) -> bytes:
    """Give back what `pack` was given, if that is at most `limit` bytes."""
    prefix = zstd.ZstdDict(base, is_raw=True).as_prefix if len(base) >= _SMALLEST_BASE else None
    stream = zstd.ZstdDecompressor(prefix)
    try:
        content = stream.decompress(packed, limit + 1)
    except (zstd.ZstdError, TypeError) as error:
        raise UnpackingError(str(error)) from error
    if len(content) > limit or not stream.eof or stream.unused_data:
        raise UnpackingError("cut short, or too long")
    return content
