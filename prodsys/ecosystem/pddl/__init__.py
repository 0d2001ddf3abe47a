"""Writes a planning program as PDDL."""

from prodsys.ecosystem.pddl.exporting import Export, export

__all__ = ["Export", "export"]
