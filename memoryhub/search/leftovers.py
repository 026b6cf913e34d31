"""The lines that a file's passages do not hold whole, which exact search must find all the same."""

from collections.abc import Collection, Sequence

from memoryhub.core.passages import MAX_CHARACTERS, Excerpt


def cut_leftovers(lines: Sequence[str], passages: Sequence[Excerpt], cuts: Collection[int]) -> list[Excerpt]:
    """Gather those lines into runs. Only a run of one line is longer than a passage; none crosses a cut."""
    held = {
        number
        for passage in passages
        for number, line in enumerate(passage.text.split("\n"), passage.start)
        if line == lines[number - 1]
    }
    walls, runs, size = set(cuts), list[list[int]](), 0
    for number, line in enumerate(lines, 1):
        if number in held or not line.strip():
            continue
        size += len(line) + 1
        if runs and runs[-1][-1] == number - 1 and number not in walls and size <= MAX_CHARACTERS:
            runs[-1].append(number)
        else:
            runs.append([number])
            size = len(line)
    return [Excerpt(run[0], run[-1], (), "\n".join(lines[run[0] - 1 : run[-1]])) for run in runs]
