"""Joins two projects that should have been one."""

from memoryhub.distill.joining.merge import join_projects
from memoryhub.distill.joining.plan import JoinPlan, plan_join

__all__ = ["JoinPlan", "join_projects", "plan_join"]
