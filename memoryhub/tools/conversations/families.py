"""Puts each subagent's session with the conversation that started it, to be kept and removed as one."""

from collections.abc import Mapping


def families(parents: Mapping[str, str | None]) -> list[list[str]]:
    """Group sessions in the order given, each after the first of its line that is still there."""
    firsts = {session: _first_of(session, parents) for session in parents}
    grouped = {session: [session] for session, first in firsts.items() if session == first}
    for session, first in firsts.items():
        if session != first:
            grouped[first].append(session)
    return list(grouped.values())


def _first_of(session: str, parents: Mapping[str, str | None]) -> str:
    first, passed = session, {session}
    while (parent := parents[first]) is not None and parent in parents:
        if parent in passed:
            return session
        passed.add(first := parent)
    return first
