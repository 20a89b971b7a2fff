"""The three ways to write a grader."""

from adda_swarm.grader.base import BaseGrader, GraderInterface, TaskGrader

__all__ = ["BaseGrader", "GraderInterface", "TaskGrader"]
