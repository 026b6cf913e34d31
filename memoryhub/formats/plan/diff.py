"""A plan as a unified diff, for a person to read before rotating."""

from collections.abc import Iterator

from memoryhub.core.secrets import masked_diff
from memoryhub.formats.plan.model import Plan


def diff_plan(plan: Plan) -> Iterator[str]:
    """Show a plan as a diff, in lines without ends, with secrets masked.

    A file that leaves whole is shown as a rename.
    """
    if not plan.wave:
        return
    before = plan.wave.originals
    for path, after in plan.edits.items():
        if after is None:
            yield f"rename from {path}"
            yield f"rename to {plan.wave.folder.copy_of(path)}"
        else:
            yield from masked_diff(path, before.get(path), after)
