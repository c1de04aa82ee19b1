import gc
import weakref

from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.pipeline.scan import ScanSettings, scan_records
from headroom_probes.records.model import Exchange, Message, Request


class Text(str):
    """Unlike a `str`, it can be watched through a weak reference."""


def test_a_scan_lets_its_texts_go_without_waiting_for_the_collector():
    text = Text("port=8080")
    watched, request = weakref.ref(text), Request((Message("user", "Go."), Message("assistant", text)))
    gc.disable()
    try:
        turns = [Exchange(id="1", original=request, compressed=request)]
        scan = scan_records(turns, ScanSettings(Config(), Selection(), None))
        del text, request, turns
        assert len(scan.turns) == 1
        assert watched() is None
    finally:
        gc.enable()
