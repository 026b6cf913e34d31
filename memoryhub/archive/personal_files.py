"""Which files in a checkout's folder are not the project's to store or to show."""

from collections.abc import Collection

from memoryhub.archive.models import Checkout
from memoryhub.folders.personal import never_shared, personal_tool_files
from memoryhub.formats.tool_files import is_tool_file


def personal_in(checkout: Checkout, paths: Collection[str], known: Collection[str] = ()) -> set[str]:
    """Find the personal ones among a local folder's paths. Those `known` to be stored save a query."""
    personal = never_shared(checkout.root, paths)
    if any(path not in known and is_tool_file(path) for path in paths):
        stored = set(checkout.documents.values_list("path", flat=True))
        personal |= personal_tool_files(checkout.root, paths, stored)
    return personal
