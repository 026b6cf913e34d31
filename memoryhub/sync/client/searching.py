"""Search of a hub on another machine. A token sees what an agent does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from textwrap import indent

from memoryhub.agents.interface import Findings, Snippet
from memoryhub.search.totals import describe_total
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.client.memory import ANSWER_SECONDS, open_remote

# The most that the API gives at once.
_PAGE_SIZE = 100


@dataclass(frozen=True)
class RemoteSearch:
    connection: Connection
    slugs: list[str]
    notices: list[str]

    @classmethod
    def of(cls, hub: str, projects: Sequence[str]) -> "RemoteSearch":
        """Prepare a search of these slugs or paths, whose folders are synced first.

        For none, it covers all that the token reads.
        """
        connection = replace(Connection.to(hub), timeout=ANSWER_SECONDS)
        memories = [open_remote(hub, name) for name in projects]
        notices = [notice for memory in memories for notice in memory.catch_up()]
        return cls(connection, [memory.slug for memory in memories], notices)

    def ask(self, query: str, mode: str, limit: int, ignore_case: bool) -> Findings:
        """Ask for so many results, in as many pages as that takes."""

        def page(offset: int) -> Findings:
            given = {"q": query, "project": self.slugs, "mode": mode, "ignore_case": ignore_case}
            size = min(limit - offset, _PAGE_SIZE)
            return self.connection.get("search", {**given, "limit": size, "offset": offset}, Findings)

        found = page(0)
        for offset in range(_PAGE_SIZE, limit, _PAGE_SIZE):
            if not found["has_more"]:
                break
            further = page(offset)
            found["results"] += further["results"]
            found["notices"] += [notice for notice in further["notices"] if notice not in found["notices"]]
            found["has_more"] = further["has_more"]
        return {**found, "notices": [*found["notices"], *self.notices]}


def describe(found: Findings) -> str:
    parts = ["\n".join(found["notices"])]
    parts += [f"memory  {entry['kind']} ({entry['date']}): {entry['text']}" for entry in found["memory"]]
    for hit in found["results"]:
        labels = ", ".join(filter(None, [hit["tier"], hit["date"], "weak match" if hit["weak"] else ""]))
        place = f"{hit['project']}  {hit['path']}:{hit['start_line']}-{hit['end_line']}  ({labels})"
        parts.append("\n".join([place, f"  {hit['title']}", _text_of(hit)]))
    if "total" in found and (in_all := describe_total(found["total"])):
        parts.append(
            f"{in_all}. There are more matches: raise --limit." if found["has_more"] else f"{in_all}."
        )
    return "\n\n".join(filter(None, parts))


def _text_of(hit: Snippet) -> str:
    if "lines" not in hit:
        return indent(hit["text"], " " * 4)
    lines = dict(enumerate(hit["text"].split("\n"), hit["start_line"]))
    return "\n".join(f"  {number:>5}  {lines[number]}" for number in hit["lines"])
