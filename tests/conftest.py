"""Property tests try the same few examples on every run. PRODSYS_TEST_EXAMPLES=1000 tries that many random ones."""

import os
import signal

from hypothesis import HealthCheck, settings

EXAMPLES = os.environ.get("PRODSYS_TEST_EXAMPLES")

settings.register_profile(
    "prodsys",
    max_examples=int(EXAMPLES or 100),
    derandomize=not EXAMPLES,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("prodsys")

# A shell starts a background job with SIGINT ignored. The tests of Ctrl-C, and their children, would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)
