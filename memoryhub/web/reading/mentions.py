"""Memory files name one another all the time. In the reading view, those names become links."""

import posixpath
import re
from html import escape

from django.utils.safestring import SafeString, mark_safe

from memoryhub.archive.models import Project
from memoryhub.core.layout import AGENTS_FOLDER
from memoryhub.web.links import document_url

# The first two alternatives pass over what cannot hold a link.
_MENTION = re.compile(
    r"""<a\ .*?</a> | <pre.*?</pre>
    | (?:<code>|<span\ class="doc-target">(?:link:|xref:)?) (?P<name>[\w./-]+\.(?:adoc|md)) </(?:code|span)>
    """,
    re.VERBOSE | re.DOTALL,
)
_MOST_NAMES = 500


def link_mentions(project: Project, texts: list[tuple[str, str]]) -> list[SafeString]:
    """Turn the names of the project's files in these texts into links.

    `texts` holds the path and the rendered HTML of each text. One query serves them all.
    """
    named = [(path, each["name"]) for path, html in texts for each in _MENTION.finditer(html) if each["name"]]
    places = {mention: _places(*mention) for mention in list(dict.fromkeys(named))[:_MOST_NAMES]}
    documents = project.documents.filter(path__in={each for paths in places.values() for each in paths})
    known = set(documents.values_list("path", flat=True))

    def linked(path: str, html: str) -> str:
        def link(mention: re.Match[str]) -> str:
            target = next((each for each in places.get((path, mention["name"]), ()) if each in known), path)
            if target == path:
                return mention[0]
            return f'<a class="mention" href="{escape(document_url(project, target))}">{mention[0]}</a>'

        return _MENTION.sub(link, html)

    return [mark_safe(linked(path, html)) for path, html in texts]


def _places(path: str, name: str) -> list[str]:
    """Where agents mean a name to be looked for, nearest first."""
    folder = posixpath.dirname(path)
    folders = [folder, posixpath.join(folder, "sessions"), "", AGENTS_FOLDER, f"{AGENTS_FOLDER}/sessions"]
    return [posixpath.normpath(posixpath.join(each, name)) for each in folders]
