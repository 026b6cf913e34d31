from memoryhub.archive.models.briefings import BriefingRequest
from memoryhub.archive.models.changes import ChangeNote
from memoryhub.archive.models.contents import Blob, Findings, Upload
from memoryhub.archive.models.conversations import Conversation, Keeper, RecordChunk, RecordLog, SeenTurn
from memoryhub.archive.models.documents import Commit, Document, Revision
from memoryhub.archive.models.losses import Loss
from memoryhub.archive.models.projects import (
    DROPPED_PREFIX,
    MESSAGES_MACHINE,
    Checkout,
    Event,
    Hub,
    Membership,
    Project,
    Role,
)
from memoryhub.archive.models.redactions import Redaction, Replacement
from memoryhub.archive.models.sessions import Session, SessionPart
from memoryhub.archive.models.totals import StoredTotals
from memoryhub.archive.models.waves import ColdWave, Forgetting, HotSize, Rotation, RotationFile, WaveFile

__all__ = [
    "DROPPED_PREFIX",
    "MESSAGES_MACHINE",
    "Blob",
    "BriefingRequest",
    "ChangeNote",
    "Checkout",
    "ColdWave",
    "Commit",
    "Conversation",
    "Document",
    "Event",
    "Findings",
    "Forgetting",
    "HotSize",
    "Hub",
    "Keeper",
    "Loss",
    "Membership",
    "Project",
    "RecordChunk",
    "RecordLog",
    "Redaction",
    "Replacement",
    "Revision",
    "Role",
    "Rotation",
    "RotationFile",
    "SeenTurn",
    "Session",
    "SessionPart",
    "StoredTotals",
    "Upload",
    "WaveFile",
]
