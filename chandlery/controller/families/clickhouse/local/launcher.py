"""`python launcher.py PROGRAM ARGUMENT…` runs a server that can accept connections but open none.

The seccomp filter needs no privilege, passes to every thread and child, and cannot be lifted.
This file runs in a Python of its own, so it imports nothing of Chandlery's.
"""

import errno
import os
import socket
import sys

import pyseccomp as seccomp  # type: ignore[import-not-found]

_SOCKET_TYPE_MASK = 0xF

if __name__ == "__main__":
    rules, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EACCES)
    rules.add_rule(refuse, "connect")
    # These send without `connect`: other types of socket, TCP Fast Open and io_uring.
    for kind in set(range(_SOCKET_TYPE_MASK + 1)) - {socket.SOCK_STREAM}:
        rules.add_rule(refuse, "socket", seccomp.Arg(1, seccomp.MASKED_EQ, _SOCKET_TYPE_MASK, kind))
    for call, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
        fast_open = seccomp.Arg(flags, seccomp.MASKED_EQ, socket.MSG_FASTOPEN, socket.MSG_FASTOPEN)
        rules.add_rule(refuse, call, fast_open)
    rules.add_rule(refuse, "io_uring_setup")
    rules.load()
    os.execv(sys.argv[1], sys.argv[1:])  # noqa: S606 (no shell is wanted)
