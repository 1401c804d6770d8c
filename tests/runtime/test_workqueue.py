from runtime.workqueue import WorkQueue

HOUR = 3600


def test_a_key_is_with_one_worker_at_a_time_and_no_change_is_missed():
    queue = WorkQueue()
    queue.add("a")
    assert queue.take() == "a"
    queue.add("a")
    queue.add("b")
    assert queue.take() == "b"
    queue.done("a", again_in=HOUR)
    assert queue.take() == "a"


def test_many_changes_are_one_turn():
    queue = WorkQueue()
    for _ in range(3):
        queue.add("a")
    queue.done(queue.take())
    queue.add("b")
    assert queue.take() == "b"


def test_a_failing_key_comes_back_but_lets_others_go_first():
    queue = WorkQueue()
    queue.add("broken")
    for _ in range(3):
        queue.failed("broken")
    queue.add("broken")
    queue.failed(queue.take())
    queue.add("fine")
    assert queue.take() == "fine"
    queue.add("broken")
    assert queue.take() == "broken"
