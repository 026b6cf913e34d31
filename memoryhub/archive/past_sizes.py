"""Measures how heavy a checkout's hot files were after each commit."""

from collections import defaultdict
from functools import cache

from memoryhub.archive.models import Blob, Checkout, Commit, Revision
from memoryhub.formats.plan import Size
from memoryhub.formats.registry import classify_all, rotation_units


def measure_commits(checkout: Checkout) -> None:
    """Give each commit on the mainline its size, counted as `assess` counts the folder's."""
    commits = checkout.commits.filter(is_mainline=True).order_by("at", "pk")
    if not commits.filter(hot_lines=None).exists():
        return
    changes = defaultdict(list)
    rows = Revision.with_past.filter(origin__in=commits, document__wave="")
    for commit_id, path, digest in rows.values_list("origin", "document__path", "blob"):
        changes[commit_id].append((path, digest))
    logbooks = {*checkout.known_logbooks, *checkout.project.chosen_logbooks}
    every_path = {path for each in changes.values() for path, _ in each}
    units = rotation_units(classify_all(every_path, logbooks))

    @cache
    def size_of(unit: int, path: str, digest: str) -> Size:
        return units[unit].size({path: Blob.objects.get(pk=digest).content})

    files: dict[str, str | None] = {}
    measured = []
    for commit in commits:
        files.update(changes[commit.pk])
        if commit.hot_lines is None:
            sizes = [
                sum(
                    (size_of(index, path, held) for path in unit.paths if (held := files.get(path))),
                    Size(),
                )
                for index, unit in enumerate(units)
            ]
            heaviest = sizes[0] if sizes[0].lines else max(sizes, key=lambda size: size.bytes)
            commit.hot_lines, commit.hot_tokens = heaviest.lines, heaviest.tokens
            measured.append(commit)
    Commit.objects.bulk_update(measured, ["hot_lines", "hot_tokens"], batch_size=200)
