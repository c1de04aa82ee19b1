import signal
import threading
import time

import pytest

from headroom_probes.compressors.guard import within


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_a_ctrl_c_that_reaches_another_thread_ends_the_wait():
    released, finished = threading.Event(), threading.Event()

    def work():
        time.sleep(0.1)
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        released.wait(10)
        finished.set()

    # A job started in the background ignores SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            within(60, work)
        assert not finished.is_set()
    finally:
        signal.signal(signal.SIGINT, before)
        released.set()
