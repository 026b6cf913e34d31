"""What a rotation would do to a project: bytes in, bytes out, with no disk and no clock."""

from memoryhub.rotation.plan.diff import diff_plan
from memoryhub.rotation.plan.model import Plan, Surroundings, Trigger, Wave
from memoryhub.rotation.plan.planner import plan_rotation
from memoryhub.rotation.plan.size import Size, measure, measure_hot

__all__ = [
    "Plan",
    "Size",
    "Surroundings",
    "Trigger",
    "Wave",
    "diff_plan",
    "measure",
    "measure_hot",
    "plan_rotation",
]
