"""Shows up recursion without the time that a very long input would take."""

import inspect
import sys
from contextlib import contextmanager


@contextmanager
def shallow_stack(frames=100):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + frames)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
