"""Records model traffic for headroom-probes: mitmdump --listen-host 127.0.0.1 -s addons/record.py"""

import logging

try:
    from headroom_probes.recorder.addon import Recorder
except ImportError as error:
    logging.error(
        f"This mitmdump cannot import headroom-probes ({error}). A standalone build cannot load packages. "
        "In the headroom-probes checkout, run `pip install .` and use the mitmdump that comes with it."
    )
else:
    addons = [Recorder()]
