"""The production system: the recognise-act cycle, the `Engine`, and explanations."""
