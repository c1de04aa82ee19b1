"""Times the way from `Sink.put` to a finished commit, for an agent whose history is about 500 KB."""

import random
import statistics
import tempfile
import time

from headroom_probes.recorder.sink import Sink
from headroom_probes.records.model import Exchange, Message, Request

TURNS = 100
RESULTS = 50


def result(number):
    values = random.Random(number)
    lines = [
        f"10:02:{n % 60:02} INFO job={values.randrange(10**6)} took={n}ms in /srv/shop" for n in range(200)
    ]
    lines[100] = f"API_TOKEN={values.randbytes(16).hex()}" if number % 10 == 0 else ""
    return Message("tool", "\n".join(lines), call_id=f"call_{number}")


def main():
    results = [result(number) for number in range(RESULTS + TURNS)]
    for redact in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            sink, waits, cpu = Sink(folder, redact=redact), [], time.process_time()
            for turn in range(TURNS):
                original = Request((Message("user", "Go"), *results[turn : turn + RESULTS]))
                short = original.with_results({at: m.text[:500] for at, m in enumerate(original.messages)})
                start = time.perf_counter()
                sink.put(Exchange(id=str(turn), original=original, compressed=short))
                while sink.counts.recorded <= turn:
                    time.sleep(0.01)
                waits.append(1000 * (time.perf_counter() - start))
            sink.close()
        spent = 1000 * (time.process_time() - cpu) / TURNS
        print(
            f"redact={redact}: on disk after {statistics.median(waits):.0f} ms at the median and "
            f"{max(waits):.0f} ms at most; {spent:.1f} ms of CPU a request"
        )


if __name__ == "__main__":
    main()
