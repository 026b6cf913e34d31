"""The wording of the answers that can be long. Each fits, and says how to get what it leaves out."""

from collections.abc import Callable

from memoryhub.agents.briefing.budget import DEFAULT_TOKENS, MAX_TOKENS, MIN_TOKENS
from memoryhub.agents.interface import Briefing, Excerpt, Findings, Snippet
from memoryhub.agents.mcp.size import fits, fullness, most_that_fit
from memoryhub.core.text import count

# A smaller budget keeps other pieces, which may need more escapes.
_AIM = 0.97


def show_findings(found: Findings) -> str:
    entries = [
        f"- {entry['kind'].capitalize()} ({entry['date']}): {entry['text']}" for entry in found["memory"]
    ]
    results = found["results"]
    snippets = [_show_snippet(number, snippet) for number, snippet in enumerate(results, 1)]

    def write(kept: int) -> str:
        kept_results = max(kept - len(entries), 0)
        curated = ["Semantic memory, approved by a person:", *entries[:kept]] if entries else []
        if held := entries[kept:]:
            curated.append(f"No room for {len(held)} more of the entries. A narrower query finds them.")
        ending = []
        if rest := results[kept_results:]:
            ending = [f"No room for {count(len(rest), 'more result')}. Read them with memory_get:"]
            ending += [f"{number}. {_place(one)}" for number, one in enumerate(rest, kept_results + 1)]
        parts = ["\n".join(found["notices"]), "\n".join(curated), *snippets[:kept_results], "\n".join(ending)]
        return "\n\n".join(filter(None, parts))

    return write(most_that_fit(len(entries) + len(results), write))


def _show_snippet(number: int, snippet: Snippet) -> str:
    facts = [snippet["date"] or "undated", snippet["tier"], f"score {snippet['score']:.2f}"]
    facts += ["weak match"] if snippet["weak"] else []
    lines = [snippet["title"], *snippet["text"].split("\n")]
    return "\n    ".join([f"{number}. {_place(snippet)} ({', '.join(facts)})", *lines])


def _place(snippet: Snippet) -> str:
    return f"{snippet['path']}:{snippet['start_line']}-{snippet['end_line']}"


def show_excerpt(excerpt: Excerpt, column: int) -> str:
    """Show as many whole lines as fit or, if the first is too long, as much of that one.

    `column` is where the excerpt starts in its first line.
    """
    start, total = excerpt["start_line"], excerpt["total_lines"]
    if not total:
        return f"{excerpt['path']} is empty."
    lines = excerpt["text"].split("\n")

    def write(shown: list[str], is_cut: bool) -> str:
        end = start + len(shown) - 1
        place = f"{excerpt['path']}, lines {start}-{end} of {total}."
        if column > 1:
            place += f" Line {start} is shown from column {column}."
        if is_cut:
            place += f" The line goes on. For more, pass from={start} and column={column + len(shown[0])}."
        elif end < total:
            place += f" For more, pass from={end + 1}{' and no column' if column > 1 else ''}."
        return "\n".join([place, *excerpt["notices"], "", *shown])

    if "next_column" not in excerpt and (
        kept := most_that_fit(len(lines), lambda n: write(lines[:n], False))
    ):
        return write(lines[:kept], False)
    kept = most_that_fit(len(lines[0]), lambda n: write([lines[0][:n]], True))
    return write([lines[0][:kept]], True)


def show_briefing(compose: Callable[[int | None], Briefing], max_tokens: int | None) -> str:
    """Compose a briefing, and again to smaller budgets until it fits: a cut would lose its end."""
    briefing = compose(max_tokens and min(max_tokens, MAX_TOKENS))
    text, asked = briefing["text"], max_tokens or DEFAULT_TOKENS
    budget = asked
    while not fits(text) and budget > MIN_TOKENS:
        budget = max(int(min(budget, briefing["tokens"]) * _AIM / fullness(text)), MIN_TOKENS)
        briefing = compose(budget)
        text = (
            f"The budget was lowered from {asked:,} to {budget:,} tokens, since agent tools cut a longer "
            f"answer.\n\n{briefing['text']}"
        )
    return text
