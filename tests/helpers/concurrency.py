"""Runs calls concurrently, for tests of race conditions."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connections


def run_concurrently(*calls):
    """Runs the calls at the same moment, each in its own thread, and returns their results."""
    barrier = threading.Barrier(len(calls))

    def run(call):
        barrier.wait()
        try:
            return call()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
