from memoryhub.distill.models.entries import Citation, EntryChange, EntryScope, MemoryEntry, Placement, Status
from memoryhub.distill.models.exports import LastExport, PublishedLine, ReleasedBlock
from memoryhub.distill.models.ranking import Candidate, Mention, RankState
from memoryhub.distill.models.reviews import Review, Step, Verdict

__all__ = [
    "Candidate",
    "Citation",
    "EntryChange",
    "EntryScope",
    "LastExport",
    "MemoryEntry",
    "Mention",
    "Placement",
    "PublishedLine",
    "RankState",
    "ReleasedBlock",
    "Review",
    "Status",
    "Step",
    "Verdict",
]
