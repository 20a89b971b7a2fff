"""A script: `keeper.py HOST_PID COMMAND...` runs the command and leaves none of its descendants behind.

It ends them all, detached ones too, when the command exits, on SIGTERM, or when the host is gone. It then exits
as the command did. A HOST_PID of 0 means whoever started it.
"""

import contextlib
import ctypes
import os
import resource
import select
import signal
import sys
import time

GRACE_SECONDS = 2.0
PR_SET_CHILD_SUBREAPER = 36


def keep(host: int, command: list[str]) -> int:
    if sys.platform == "linux":
        # Orphans are then handed to this process, not to init, so they can still be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        child = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=(signal.SIGPIPE,))
    except OSError as error:
        print(f"{command[0]} could not be started: {error.strerror}", file=sys.stderr)
        return 127
    codes: dict[int, int] = {}
    while collect(codes) and child not in codes and os.getppid() == host:
        if select.select([woken], [], [], 0.1)[0] and set(os.read(woken, 512)) != {signal.SIGCHLD}:
            break
    sweep(child, codes)
    return codes[child]


def collect(codes: dict[int, int]) -> bool:
    """Note the children that have exited, and say whether any are left."""
    try:
        while (exited := os.waitpid(-1, os.WNOHANG))[0]:
            codes[exited[0]] = os.waitstatus_to_exitcode(exited[1])
    except ChildProcessError:
        return False
    return True


def sweep(child: int, codes: dict[int, int]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    send(signal.SIGTERM, child, codes)
    while collect(codes):
        time.sleep(0.005)
        if time.monotonic() > deadline:
            send(signal.SIGKILL, child, codes)


def send(number: int, child: int, codes: dict[int, int]) -> None:
    if sys.platform != "linux":
        with contextlib.suppress(OSError):
            os.killpg(child, number)
    if collect(codes):
        import psutil

        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)


if __name__ == "__main__":
    code = keep(int(sys.argv[1]) or os.getppid(), sys.argv[2:])
    if code < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code)
