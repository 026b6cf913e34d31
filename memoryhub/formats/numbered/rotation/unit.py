"""The ledgers and session files, which rotate together. Cron makes one at every run, and rarely plans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memoryhub.formats.base import Pointer
from memoryhub.formats.numbered import kinds
from memoryhub.formats.numbered.kinds import LEDGERS
from memoryhub.formats.plan import Plan, RotationUnit, Size, Surroundings
from memoryhub.formats.policy import Policy


@dataclass(frozen=True)
class Ledgers(RotationUnit):
    def plan(
        self, files: Mapping[str, bytes], around: Surroundings, policy: Policy, *, manual: bool = False
    ) -> Plan:
        from memoryhub.formats.numbered.rotation.planner import plan_rotation

        return plan_rotation(files, around, policy, manual=manual)

    def pointers(self, path: str, lines: Sequence[str]) -> Sequence[Pointer]:
        from memoryhub.formats.numbered.ledgers.ledger import scan_ledger

        return scan_ledger(path, lines).pointers

    def without_spare_pointers(self, path: str, content: bytes) -> bytes:
        from memoryhub.formats.numbered.rotation.cut import without_spare_pointers

        return without_spare_pointers(path, content)

    def size(self, files: Mapping[str, bytes]) -> Size:
        from memoryhub.formats.numbered.rotation.ledger_files import measure_hot

        return measure_hot(files)

    def needs(self, path: str) -> bool:
        """Tell whether a path is a ledger, or a folder whose files rotate.

        With a ledger unread, the window would be wrong and the wave would lack it.
        """
        return kinds.is_rotating_folder(path) or bool(
            (file := kinds.classify_path(path)) and file.kind in LEDGERS
        )
