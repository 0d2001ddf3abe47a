"""Files to a finished `Program`: includes, constants, types, initial facts and data."""
