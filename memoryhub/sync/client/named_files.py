"""Looks for the files that entries name, which a hub on another machine cannot see."""

from datetime import UTC, datetime

from memoryhub.core.errors import HubError
from memoryhub.folders.named_files import digest_of_name, look_for, names_in, stamp_of
from memoryhub.sync.client.state import FolderState
from memoryhub.sync.protocol import SentSighting


def sightings_to_send(state: FolderState, asked: list[str]) -> tuple[str, list[SentSighting]]:
    """Give the stamp to keep once they are sent, and the sightings, if any may have changed.

    Only the primary checkout looks: after a commit, when a named path comes or goes, and once a day.
    """
    names = names_in(asked)  # read again, so that the hub can name nothing outside the folder
    if not (names and state.is_primary):
        return "", []
    try:
        stamp = f"{datetime.now(UTC).date()} {stamp_of(state.root, names)}"
        found = {} if stamp == state.named_files_stamp else look_for(state.root, names)
    except (HubError, OSError):  # the job has said what is wrong with git or the folder
        return "", []
    return stamp, [
        SentSighting(
            digest=digest_of_name(name), whereabouts=each.whereabouts, commit=each.commit, day=each.day
        )
        for name, each in found.items()
    ]
