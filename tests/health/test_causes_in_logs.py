from chandlery.controller.planes.local.server import find_error_line

_TRACEBACK = """Traceback (most recent call last):
  File "pathlib.py", line 1013, in open
    return io.open(self, mode, buffering, encoding, errors, newline)
PermissionError: [Errno 13] Permission denied: 'member-1/lock'
"""


def test_the_cause_in_a_traceback_is_its_exception_and_not_a_line_of_source():
    assert find_error_line(_TRACEBACK) == "Permission denied: 'member-1/lock'"
