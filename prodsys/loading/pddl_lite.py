"""Takes pddl-lite sources to a `Program`: static analysis, and then initialization."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from prodsys.errors import InputError, Source
from prodsys.language.program import Compiled, Program
from prodsys.language.values import Value
from prodsys.limits import Budget
from prodsys.loading.analysis import analyse
from prodsys.loading.initialization import Initializer


def assemble(
    sources: Sequence[Source],
    constants: Mapping[str, Value],
    data: Sequence[tuple[str, str]],
    budget: Budget,
    is_generated: bool = False,
) -> Program:
    """Text that a translator wrote has no typos, though it may have what looks like them."""
    draft = analyse(sources, constants, data, is_generated, checks_tests=False)
    # These wait: they do not hinder evaluation, whose errors know the values and so say more about the same faults.
    deferred = set(draft.static_errors)
    draft.diagnostics = [found for found in draft.diagnostics if found not in deferred]
    program = Initializer(draft, budget).program()
    if draft.failed or deferred:
        raise InputError.of(draft.diagnostics if draft.failed else draft.static_errors)
    return program.replace(compiled=Compiled())
