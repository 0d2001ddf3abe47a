"""Runs one command on many files: in local processes, or on any `concurrent.futures.Executor`."""

from prodsys.batch.scheduler import run_batch

__all__ = ["run_batch"]
