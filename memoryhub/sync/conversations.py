"""What a teammate's machine and the hub say of conversations: which have changed, and then what is new."""

from typing import Annotated

from pydantic import AfterValidator, Base64Bytes, Field
from typing_extensions import TypedDict

from memoryhub.agents.arguments import Arguments
from memoryhub.folders.conversations import PARCELS_A_BATCH, check_key, check_path
from memoryhub.formats.conversation.transcript import is_transcript
from memoryhub.sync.protocol import Folder, Sentence, Text
from memoryhub.tools.conversations.registry import SHELVES

OFFERS_A_REQUEST = 5_000
_MOST_PERSONAL_FILES = 2_000
_LATEST = 2**37  # seconds since 1970


def _check_tool(name: str) -> str:
    if name not in SHELVES:
        raise ValueError(f"the tools are {', '.join(SHELVES)}")
    return name


def _check_personal(path: str) -> str:
    if is_transcript(path):
        raise ValueError("that is a transcript's path")
    return path


InnerPath = Annotated[str, AfterValidator(check_path)]
Packed = Annotated[Base64Bytes, Field(description="A Zstandard frame, in base 64.")]


class Named(Arguments):
    tool: Annotated[str, AfterValidator(_check_tool)]
    key: Annotated[str, AfterValidator(check_key)] = Field(description="The tool's own id for it.")
    signature: Sentence = Field(description="It stays the same while the records do.")


class ConversationOffer(Folder):
    conversations: list[Named] = Field(max_length=OFFERS_A_REQUEST)
    is_asked: bool = Field(False, description="A person has just asked, which ends a stop.")


class WantedConversation(TypedDict):
    tool: str
    key: str
    cursors: dict[str, str]


class Wanted(TypedDict):
    """`is_stopped` says that the person wants no more to be sent."""

    is_stopped: bool
    conversations: list[WantedConversation]


class SentAddition(Arguments):
    log: Text
    path: InnerPath
    after: Sentence
    cursor: Sentence
    restarts: bool
    data: Packed


class SentParcel(Named):
    changed: float = Field(ge=0, le=_LATEST)
    additions: list[SentAddition] = Field(max_length=PARCELS_A_BATCH)


class Parcels(Folder):
    parcels: list[SentParcel] = Field(max_length=PARCELS_A_BATCH)


class PersonalFiles(Folder):
    files: dict[Annotated[InnerPath, AfterValidator(_check_personal)], Packed | None] = Field(
        max_length=_MOST_PERSONAL_FILES
    )


class Kept(TypedDict):
    """How many parcels or files were kept. An addition that does not follow its log refuses them all."""

    kept: int
