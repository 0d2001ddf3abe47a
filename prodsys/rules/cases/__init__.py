"""Saved cases: an engine's whole state as plain data, and the way back under the same program or a newer one."""
