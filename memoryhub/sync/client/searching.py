"""Search of a hub on another machine. A token sees what an agent does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from textwrap import indent

from memoryhub.agents.interface import Findings
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.client.memory import ANSWER_SECONDS, open_remote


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

    def ask(self, query: str, mode: str, limit: int) -> Findings:
        given = {"q": query, "project": self.slugs, "mode": mode, "limit": limit}
        found = self.connection.get("search", given, Findings)
        return {**found, "notices": [*found["notices"], *self.notices]}


def describe(found: Findings) -> str:
    parts = ["\n".join(found["notices"])]
    parts += [f"memory  {entry['kind']} ({entry['date']}): {entry['text']}" for entry in found["memory"]]
    for hit in found["results"]:
        labels = ", ".join(filter(None, [hit["tier"], hit["date"], "weak match" if hit["weak"] else ""]))
        place = f"{hit['project']}  {hit['path']}:{hit['start_line']}-{hit['end_line']}  ({labels})"
        parts.append("\n".join([place, f"  {hit['title']}", indent(hit["text"], " " * 4)]))
    return "\n\n".join(filter(None, parts))
