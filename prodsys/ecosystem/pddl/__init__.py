"""Writes a planning program as classical PDDL."""

from prodsys.ecosystem.pddl.exporting import Export, export

__all__ = ["Export", "export"]
