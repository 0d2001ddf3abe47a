"""Search over numbered states. It knows nothing of the language."""
