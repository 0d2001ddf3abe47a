"""The recognise-act cycle of forward chaining: working memory, the agenda, conflict resolution and refraction."""
