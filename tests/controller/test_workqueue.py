from chandlery.controller.workqueue import WorkQueue

HOUR = 3600


def test_a_key_is_with_one_worker_at_a_time_and_no_change_is_missed():
    queue = WorkQueue()
    queue.add("a")
    assert queue.get() == "a"
    queue.add("a")
    queue.add("b")
    assert queue.get() == "b"
    queue.done("a", requeue_after=HOUR)
    assert queue.get() == "a"


def test_repeated_adds_are_deduplicated():
    queue = WorkQueue()
    for _ in range(3):
        queue.add("a")
    queue.done(queue.get())
    queue.add("b")
    assert queue.get() == "b"


def test_a_failing_key_comes_back_but_lets_others_go_first():
    queue = WorkQueue()
    queue.add("broken")
    for _ in range(3):
        queue.retry_with_backoff("broken")
    queue.add("broken")
    queue.retry_with_backoff(queue.get())
    queue.add("fine")
    assert queue.get() == "fine"
    queue.add("broken")
    assert queue.get() == "broken"


def test_a_crowded_lane_holds_up_no_other_and_a_key_may_change_lanes():
    lanes = {"running": "main"}
    queue = WorkQueue(lambda key: lanes.get(key, "slow"))
    for key in (*range(100), "running"):
        queue.add(key)
    assert queue.get("main") == "running"
    assert (queue.is_busy("main"), queue.is_busy("slow")) == (True, False)
    assert queue.get("slow") == 0
    lanes[0] = "main"
    queue.done(0, requeue_after=0)
    assert queue.get("main") == 0
    assert queue.oldest_due_age(["main"]) == 0 < queue.oldest_due_age(["slow"])


def test_the_backoff_doubles_up_to_the_requested_delay():
    queue = WorkQueue()
    delays = [queue.retry_with_backoff("broken", limit) for limit in (None, HOUR, 1.5, 0)]
    assert delays == [0.5, 1, 1.5, 0]
