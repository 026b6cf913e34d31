from memoryhub.archive.models.documents import Blob, Document, Revision, Upload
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
from memoryhub.archive.models.sessions import Session, SessionPart
from memoryhub.archive.models.waves import ColdWave, Forgetting, HotSize, Rotation, RotationFile, WaveFile

__all__ = [
    "DROPPED_PREFIX",
    "MESSAGES_MACHINE",
    "Blob",
    "Checkout",
    "ColdWave",
    "Document",
    "Event",
    "Forgetting",
    "HotSize",
    "Hub",
    "Membership",
    "Project",
    "Revision",
    "Role",
    "Rotation",
    "RotationFile",
    "Session",
    "SessionPart",
    "Upload",
    "WaveFile",
]
