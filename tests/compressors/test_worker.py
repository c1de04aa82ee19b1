from headroom_probes.compressors.worker import Worker


def test_each_process_warms_up_once_before_its_first_call():
    worker = Worker(list, [1, 2, 3], timeout=30, warm_up="pop")
    assert [worker.call("copy"), worker.call("copy")] == [[1, 2], [1, 2]]
    worker._stop()
    assert worker.call("copy") == [1, 2]
