from chandlery.controller.workqueue import WorkQueue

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


def test_a_crowded_lane_holds_up_no_other_and_a_key_may_change_lanes():
    lanes = {"running": "main"}
    queue = WorkQueue(lambda key: lanes.get(key, "slow"))
    for key in (*range(100), "running"):
        queue.add(key)
    assert queue.take("main") == "running"
    assert (queue.is_busy("main"), queue.is_busy("slow")) == (True, False)
    assert queue.take("slow") == 0
    lanes[0] = "main"
    queue.done(0, again_in=0)
    assert queue.take("main") == 0
    assert queue.longest_wait(["main"]) == 0 < queue.longest_wait(["slow"])
