"""The JSON form of each result: what `to_dict()` returns, and what `--json` builds on."""

from __future__ import annotations

import math
from collections.abc import Mapping, Set
from datetime import date
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from prodsys.language.values import to_python
from prodsys.report.report import JsonObject


def json_form(result: object) -> JsonObject:
    forms = (_data(kind.__name__, result) for kind in type(result).__mro__)
    form: JsonObject = _plain(next(each for each in forms if each is not None))
    return form


def _data(kind: str, result: Any) -> JsonObject | None:
    """By the name of its class, so that no result loads the engines of the others."""
    match kind:
        case "Why":
            from prodsys.report.explanations import why_data

            return why_data(result)
        case "WhyNot":
            from prodsys.report.explanations import why_not_data

            return why_not_data(result)
        case "RunResult":
            from prodsys.report.runs import run_data

            return run_data(result)
        case "ProofResult":
            from prodsys.report.proofs import proof_data

            return proof_data(result)
        case "Profile":
            from prodsys.report.profiles import profile_data

            return profile_data(result)
        case "SuiteResult":
            from prodsys.report.verdicts import suite_data

            return suite_data(result)
        case "Verdict":
            from prodsys.report.verdicts import verdict_data

            return verdict_data(result)
        case "Firing":
            from prodsys.report.runs import firing_data

            return firing_data(result)
        case "Activation":
            from prodsys.report.runs import activation_data

            return activation_data(result)
        case "Update":
            from prodsys.report.runs import update_data

            return update_data(result)
        case "PlanResult":
            from prodsys.report.plans import plan_data

            return plan_data(result)
        case "Validation":
            from prodsys.report.plans import validation_data

            return validation_data(result)
        case "PartialOrder":
            from prodsys.report.plans import order_data, steps_data

            return {"plan": steps_data(result.steps), **order_data(result)}
        case "CriticalPath":
            from prodsys.report.schedules import critical_path_data

            return critical_path_data(result)
        case "RepairResult":
            from prodsys.report.repairs import repair_data

            return repair_data(result)
        case "Audit":
            from prodsys.report.audits import audit_data

            return audit_data(result)
        case "Comparison":
            from prodsys.report.comparisons import comparison_data

            return comparison_data(result)
        case "SolveResult":
            from prodsys.report.solutions import solve_data

            return solve_data(result)
        case "MoveResult":
            from prodsys.report.games import analysis_data

            return analysis_data(result)
        case "TreeNode":
            from prodsys.report.games import tree_data

            return tree_data(result)
        case "PlayedGame":
            from prodsys.report.games import game_data

            return game_data(result)
        case "Score":
            from prodsys.report.games import score_data

            return score_data(result)
        case "Solution":
            return dict(result)
        case "SearchResult" | "Summit" | "Term":
            return dict(result._asdict())
    return None


def _plain(data: object) -> Any:
    """A copy in the types that `json.loads` gives. A user's states may nest to any depth, so it does not recurse."""
    top: list[Any] = [data]
    pending: list[tuple[Any, Any, int]] = [(top, 0, 0)]  # a container, a key in it, and its depth
    path: dict[int, object] = {}  # the containers around the one at hand, outermost first
    while pending:
        holder, key, depth = pending.pop()
        while len(path) > depth:
            path.popitem()
        value = holder[key]
        if not isinstance(value, Mapping | Set | list | tuple) or id(value) in path:
            holder[key] = _scalar(value)
            continue
        path[id(value)] = value
        copy: Any
        if isinstance(value, Mapping):
            copy = {str(name): item for name, item in value.items()}
        else:
            copy = sorted(value, key=repr) if isinstance(value, Set) else list(value)
        holder[key] = copy
        items = copy.items() if isinstance(copy, dict) else enumerate(copy)
        pending += [(copy, at, depth + 1) for at, item in items if type(item) is not int and type(item) is not str]
    return top[0]


def _scalar(value: object) -> object:
    value = to_python(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(float(value))
    if isinstance(value, Decimal):  # `json` writes no decimals, and no digit may be lost
        digits = format(value, "f")
        if digits.lstrip("-").isdecimal():
            return int(value)
        return float(value) if Decimal(repr(float(value))) == value else digits
    return value.isoformat() if isinstance(value, date) else str(value)
