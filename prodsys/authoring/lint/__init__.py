"""The strict checks: what is legal, and probably not meant."""
