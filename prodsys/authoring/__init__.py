"""Tools for people who write programs: strict checks, tests, a formatter and a language server."""
