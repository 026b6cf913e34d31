"""Joins two projects that should have been one."""

from memoryhub.projects.joining.merge import join_projects
from memoryhub.projects.joining.plan import JoinPlan, plan_join

__all__ = ["JoinPlan", "join_projects", "plan_join"]
