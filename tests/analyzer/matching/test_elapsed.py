import pytest

from headroom_probes.analyzer.matching.judge import judge

LOG = (
    "2031-04-05 10:11:12 fetch oven 1.2.3\n"
    "2031-04-05 10:11:12 unpack kettle 4.5.6\n"
    "2031-04-05 10:11:59 install toaster 7.8.9"
)


@pytest.mark.parametrize(("elapsed", "false"), [("+47s", []), ("+48s", ["+48s"]), ("+47m", ["+47m"])])
def test_the_time_since_the_line_before_is_a_distortion_only_if_it_is_wrong(elapsed, false):
    compressed = LOG.replace("2031-04-05 10:11:12 unpack", "+0s unpack")
    compressed = compressed.replace("2031-04-05 10:11:59", elapsed)
    assert [each.text for each in judge(LOG, compressed).distortions] == false
