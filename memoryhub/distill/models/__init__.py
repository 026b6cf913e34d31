from memoryhub.distill.models.entries import Citation, EntryChange, EntryScope, MemoryEntry, Placement, Status
from memoryhub.distill.models.exports import LastExport, PublishedLine, ReleasedBlock
from memoryhub.distill.models.ranking import Candidate, Mention, RankState
from memoryhub.distill.models.rechecks import Confirmation, NamedFile, ReviewReminder
from memoryhub.distill.models.reviews import Review, Step, Verdict

__all__ = [
    "Candidate",
    "Citation",
    "Confirmation",
    "EntryChange",
    "EntryScope",
    "LastExport",
    "MemoryEntry",
    "Mention",
    "NamedFile",
    "Placement",
    "PublishedLine",
    "RankState",
    "ReleasedBlock",
    "Review",
    "ReviewReminder",
    "Status",
    "Step",
    "Verdict",
]
