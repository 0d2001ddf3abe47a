"""Name resolution: parse trees become checked statements."""
