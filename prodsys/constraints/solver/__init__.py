"""Our own solver: domains, propagators and search, all compiled."""
