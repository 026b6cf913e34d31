from memoryhub.distill.models.entries import Citation, EntryChange, EntryScope, MemoryEntry, Placement, Status
from memoryhub.distill.models.exports import LastExport, PublishedLine, ReleasedBlock
from memoryhub.distill.models.ranking import Candidate, DroppedList, Mention, RankState
from memoryhub.distill.models.rechecks import Confirmation, LaterReading, NamedFile, ReviewReminder
from memoryhub.distill.models.reviews import Review, Step, Verdict
from memoryhub.distill.models.themes import CountedMention, StaleTheme, Term, ThemeShare

__all__ = [
    "Candidate",
    "Citation",
    "Confirmation",
    "CountedMention",
    "DroppedList",
    "EntryChange",
    "EntryScope",
    "LastExport",
    "LaterReading",
    "MemoryEntry",
    "Mention",
    "NamedFile",
    "Placement",
    "PublishedLine",
    "RankState",
    "ReleasedBlock",
    "Review",
    "ReviewReminder",
    "StaleTheme",
    "Status",
    "Step",
    "Term",
    "ThemeShare",
    "Verdict",
]
