"""What a rotation would do: bytes in, bytes out, with no disk and no clock."""

from memoryhub.formats.plan.diff import diff_plan
from memoryhub.formats.plan.model import Fate, OutlineItem, Plan, RotationUnit, Surroundings, Trigger, Wave
from memoryhub.formats.plan.size import Size, measure

__all__ = [
    "Fate",
    "OutlineItem",
    "Plan",
    "RotationUnit",
    "Size",
    "Surroundings",
    "Trigger",
    "Wave",
    "diff_plan",
    "measure",
]
