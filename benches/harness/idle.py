"""Keeps one library's threads out of the next one's time on the CPU."""

import time

IDLE_WINDOW_S, IDLE_WINDOWS = 0.01, 30  # A window spans a tick of the coarsest process clock.


def await_idle_threads() -> None:
    """Waits for this process's threads to sleep. OpenMP's spin for a while after their work."""
    for _ in range(IDLE_WINDOWS):
        used = time.process_time()
        time.sleep(IDLE_WINDOW_S)
        if time.process_time() - used < IDLE_WINDOW_S / 2:
            return
