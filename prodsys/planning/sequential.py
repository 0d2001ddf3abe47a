"""Chooses the planner for a program without durations."""

from __future__ import annotations

from prodsys.instance import Instance
from prodsys.planning.options import Request
from prodsys.planning.results import Run


def sequential_planner(instance: Instance, request: Request, work: float) -> Run:
    """It spends at most `work` on its search."""
    if instance.program.constraints or instance.program.objective:
        from prodsys.planning.optimisation.optimiser import Optimiser

        return Optimiser(instance, request, work)
    from prodsys.planning.cost_planner import CostPlanner

    return CostPlanner(instance, request, work)
