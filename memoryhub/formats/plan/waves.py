"""Name and fill the wave."""

import re
from collections.abc import Iterable, Mapping
from itertools import count

from memoryhub.core.checksums import format_checksums, wave_digest
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.text import sha256
from memoryhub.core.waves import WaveFolder
from memoryhub.formats.plan.model import Surroundings, Wave

_YEAR = re.compile(r"(?<![0-9])20[0-9]{2}(?![0-9])")


def build_wave(wanted: WaveFolder, originals: Mapping[str, bytes], around: Surroundings) -> Wave:
    """Copy these live files into a wave of that name or, if another has it, of that name with a suffix."""
    files = {wanted.inner_path(path): content for path, content in originals.items()}
    hashes = {path: sha256(content) for path, content in files.items()}
    files[CHECKSUMS_FILE] = format_checksums(hashes)
    digest = wave_digest({**hashes, CHECKSUMS_FILE: sha256(files[CHECKSUMS_FILE])})
    same = sorted(
        name for name in around.on_disk if name.startswith(wanted.name) and around.on_disk[name] == digest
    )
    taken = [*around.on_disk, *(name for name, seals in around.sealed.items() if digest not in seals)]
    name = same[0] if same else _free_name(wanted.name, taken)
    return Wave(WaveFolder(name, wanted.parent), files, reused=bool(same))


def _free_name(base: str, existing: Iterable[str]) -> str:
    # Some file systems ignore letter case.
    taken = {name.lower() for name in existing}
    names = (f"{base}-{n}" if n > 1 else base for n in count(1))
    return next(name for name in names if name.lower() not in taken)


def latest_year(texts: Iterable[str]) -> int:
    return max((int(year[0]) for text in texts if (year := _YEAR.search(text))), default=0)
