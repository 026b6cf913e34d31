"""Name and fill the wave."""

import re
from collections.abc import Collection, Iterable
from itertools import count

from memoryhub.core.checksums import format_checksums, wave_digest
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.text import sha256
from memoryhub.core.waves import WaveFolder
from memoryhub.rotation.plan.folder import Folder
from memoryhub.rotation.plan.model import Surroundings, Wave

_YEAR = re.compile(r"(?<![0-9])20[0-9]{2}(?![0-9])")


def build_wave(
    folder: Folder, session_files: Iterable[str], numbers: Collection[int], around: Surroundings
) -> Wave:
    """Copy the ledgers and these session files into a wave that is named after `numbers`."""
    paths = [*(ledger.path for ledger in folder.ledgers), *session_files]
    files = {WaveFolder.inner_path(path): folder.files[path] for path in paths}
    hashes = {path: sha256(content) for path, content in files.items()}
    files[CHECKSUMS_FILE] = format_checksums(hashes)
    digest = wave_digest({**hashes, CHECKSUMS_FILE: sha256(files[CHECKSUMS_FILE])})

    base = f"Y{_year(folder, numbers):04}-sessions-{_padded(min(numbers))}-{_padded(max(numbers))}"
    same = [
        name for name, found in sorted(around.on_disk.items()) if found == digest and name.startswith(base)
    ]
    taken = [*around.on_disk, *(name for name, seals in around.sealed.items() if digest not in seals)]
    name = same[0] if same else _free_name(base, taken)
    return Wave(WaveFolder.beside(paths[0], name), files, reused=bool(same))


def _free_name(base: str, existing: Iterable[str]) -> str:
    # Some file systems ignore letter case.
    taken = {name.lower() for name in existing}
    names = (f"{base}-{n}" if n > 1 else base for n in count(1))
    return next(name for name in names if name.lower() not in taken)


def _padded(number: int) -> str:
    return f"neg{-number:03}" if number < 0 else f"{number:03}"


def _year(folder: Folder, numbers: Collection[int]) -> int:
    """Never the clock's. A date that names no one day, such as 01/02/2026, still gives its year."""
    if day := folder.last_date(numbers):
        return day.year
    entries = ((ledger, entry) for ledger in folder.ledgers for entry in ledger.scan.entries)
    first_lines = (ledger.lines[entry.start - 1] for ledger, entry in entries if entry.number in numbers)
    if year := _latest_year(first_lines):
        return year
    if day := folder.last_date(set(folder.live_numbers())):
        return day.year
    return _latest_year(text for ledger in folder.ledgers for text in (ledger.path, *ledger.lines))


def _latest_year(texts: Iterable[str]) -> int:
    return max((int(year[0]) for text in texts if (year := _YEAR.search(text))), default=0)
