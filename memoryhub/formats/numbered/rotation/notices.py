"""What a person should know about a folder, whether or not it rotates."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.notices import Notice, NoticeKind, Place, name_some
from memoryhub.core.secrets import find_secrets, mask, mask_text
from memoryhub.core.text import estimate_tokens, read_lines
from memoryhub.formats.numbered.kinds import INDEX, classify_path
from memoryhub.formats.numbered.ledgers.model import Form
from memoryhub.formats.numbered.rotation.cut import spare_pointers
from memoryhub.formats.numbered.rotation.ledger_files import Folder, is_measured
from memoryhub.formats.plan.cutting import SECOND_POINTER
from memoryhub.formats.plan.size import Size
from memoryhub.formats.policy import Policy

_TITLE_CHARACTERS = 80


def ledger_notices(folder: Folder, waves: Iterable[str]) -> Iterator[Notice]:
    existing = {name.lower() for name in waves}
    for ledger in folder.ledgers:
        problems: dict[tuple[NoticeKind, str], list[int]] = defaultdict(list)
        for line, wave in ledger.scan.pointers:
            if wave.lower() not in existing:
                problem = f"points to the wave {wave}, which does not exist"
                problems[NoticeKind.DANGLING_POINTER, problem].append(line)
        for line, reason in ledger.scan.unplaced:
            problems[NoticeKind.UNPLACED, f"not tied to one session: {reason}"].append(line)
        for line in spare_pointers(ledger):
            problems[NoticeKind.SECOND_POINTER, SECOND_POINTER].append(line)
        for (kind, problem), lines in problems.items():
            where = f"{ledger.path}, line{'s' * (len(lines) > 1)} {name_some(lines)}"
            yield Notice(kind, f"{where}: {mask_text(problem)}", places=(Place(ledger.path, lines[0]),))


def repeated_numbers(folder: Folder, window: Collection[int]) -> Iterator[Notice]:
    """Warn of each number in the window that several sessions have.

    Two branches may each hold a next session. Merged, they have a file or a row of the index each.
    """
    files: dict[tuple[int, str], dict[str, Place]] = defaultdict(dict)
    for path in folder.session_files:
        if (file := classify_path(path)) and file.label and file.topic:
            files[file.label.number, file.label.suffix].setdefault(file.topic, Place(path))
    rows: dict[tuple[int, str], dict[str, Place]] = defaultdict(dict)
    for ledger in folder.ledgers:
        # A row stranded further down may only retell one of the table's.
        in_table = (entry for entry in ledger.scan.entries if entry.start <= ledger.scan.table_end)
        for entry in in_table:
            if ledger.kind is INDEX and entry.form is Form.ROW:
                rows[entry.number, entry.suffix].setdefault(entry.title, Place(ledger.path, entry.start))
    for number, suffix in sorted({*files, *rows}):
        places = max(files[number, suffix], rows[number, suffix], key=len)
        if number in window and len(places) > 1:
            lead = f"{len(places)} sessions have the number {number}{suffix}"
            remedy = f"They rotate together. To tell them apart, number one {number}bis"
            yield Notice.listing(NoticeKind.REPEATED_NUMBER, lead, list(places.values()), remedy)


def weight_notice(files: Mapping[str, bytes], size: Size, policy: Policy) -> Notice:
    """Name the heaviest hot file and its heaviest section, by the measure that is over its limit."""
    by_lines = size.lines > policy.max_hot_lines
    weights = {
        path: _weigh_sections(path, files[path], by_lines) for path in sorted(files) if is_measured(path)
    }
    path = max(weights, key=lambda path: weights[path].total())
    section, weight = weights[path].most_common(1)[0]

    def amount(weight: int) -> str:
        return f"{weight:,} lines" if by_lines else f"about {estimate_tokens(weight):,} tokens"

    limit = policy.max_hot_lines if by_lines else policy.max_hot_tokens
    place = f'under "{section[:_TITLE_CHARACTERS]}"' if section else "before its first section"
    total = amount(size.lines if by_lines else size.bytes)
    message = (
        f"the hot files stay at {total}, over the limit of {limit:,}: "
        f"{path} holds {amount(weights[path].total())}, {amount(weight)} of them {place}"
    )
    return Notice.about(NoticeKind.OVER_LIMIT, path, message)


def _weigh_sections(path: str, content: bytes, by_lines: bool) -> Counter[str]:
    lines = read_lines(content)
    shown = mask(lines, find_secrets(lines))
    weights: Counter[str] = Counter()
    section = ""
    for block in scan_blocks(shown, markup_of(path)):
        if block.kind is BlockKind.HEADING and block.level <= 2 and block.start > 1:
            section = strip_markup(block.text)
        weights[section] += sum(1 if by_lines else len(line.encode()) + 1 for line in block.lines_of(lines))
    return weights
