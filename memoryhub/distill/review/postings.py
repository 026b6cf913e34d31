"""Keeps, for each word, how common it is and which mentions last held it.

A new mention is compared through these, so it reads only the rows of its own words. Whoever writes them
holds the lock of the project's index.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from memoryhub.archive.reading import batches
from memoryhub.distill.models import CountedMention, Mention, RankState, StaleTheme, Term

HOLDERS_A_TERM = 100
_GONE_A_COMMIT = 500


def short_hash(text: str) -> int:
    """Hash a text into what a BigIntegerField holds."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)


_key = lru_cache(maxsize=50_000)(short_hash)


def count_in(state: RankState, mentions: Sequence[Mention]) -> None:
    """Add new mentions to their project's terms. The caller saves `state`."""
    rows = [
        CountedMention(each.pk, each.pk, state.pk, terms=each.terms, wording=short_hash(each.terms))
        for each in mentions
    ]
    _change_terms(state, rows, 1)
    CountedMention.objects.bulk_create(rows)


def count_out_gone(state: RankState) -> bool:
    """Take back a batch of the mentions that went with their passages. False if there were none."""
    rows = list(state.counted.filter(mention=None)[:_GONE_A_COMMIT])
    if rows:
        CountedMention.objects.filter(pk__in=[row.pk for row in rows]).delete()
        _change_terms(state, rows, -1)
        themes = {row.theme for row in rows if row.theme}
        StaleTheme.objects.bulk_create(StaleTheme(state=state, theme=theme) for theme in themes)
    return bool(rows)


def spread_of(terms: Iterable[str]) -> Counter[str]:
    """Count the wordings that hold each term, in all projects."""
    names, spread = {_key(term): term for term in terms}, Counter[str]()
    for keys in batches(names):
        for key, count in Term.objects.filter(key__in=keys).values_list("key", "spread"):
            spread[names[key]] += count
    return spread


def holders_of(terms: Iterable[str]) -> dict[str, list[int]]:
    """List the last mentions that hold each term, in all projects, oldest first."""
    names = {_key(term): term for term in terms}
    holders: dict[str, list[int]] = {term: [] for term in names.values()}
    for keys in batches(names):
        for key, ids in Term.objects.filter(key__in=keys).values_list("key", "holders"):
            holders[names[key]] += map(int, ids.split())
    return {term: sorted(ids)[-HOLDERS_A_TERM:] for term, ids in holders.items()}


def _change_terms(state: RankState, rows: Collection[CountedMention], sign: int) -> None:
    """Add mentions to the terms, or take them out. Their rows are not stored at this moment."""
    # Copies make a word no more common.
    wordings = {row.wording: row.terms for row in rows}
    for batch in batches(list(wordings)):
        for copied in state.counted.filter(wording__in=batch).values_list("wording", flat=True).distinct():
            del wordings[copied]
    state.wordings += sign * len(wordings)
    spread = Counter(_key(term) for terms in wordings.values() for term in terms.split())
    changed = defaultdict(list)
    for row in rows:
        for term in row.terms.split():
            changed[_key(term)].append(str(row.pk))

    for keys in batches(changed):
        stored = state.terms.filter(key__in=keys).values_list("key", "spread", "holders")
        before = {key: (count, ids.split()) for key, count, ids in stored}
        terms = []
        for key in keys:
            count, ids = before.get(key, (0, []))
            ids = ids + changed[key] if sign > 0 else [pk for pk in ids if pk not in changed[key]]
            holders = " ".join(ids[-HOLDERS_A_TERM:])
            terms.append(Term(state_id=state.pk, key=key, spread=count + sign * spread[key], holders=holders))
        Term.objects.bulk_create(
            terms, update_conflicts=True, unique_fields=["key", "state"], update_fields=["spread", "holders"]
        )
        if unused := [term.key for term in terms if not term.spread]:
            state.terms.filter(key__in=unused).delete()
