"""A script: `keeper.py HOST_PID INPUT_SOCKET COMMAND...` runs the command and leaves none of its descendants behind.

It ends them all, detached ones too, when the command exits, on SIGTERM, or when the host is gone. It then exits
as the command did or, if it was told to end first, by SIGTERM. A HOST_PID of 0 means whoever started it.

INPUT_SOCKET, unless 0, is the descriptor that feeds the command's input. It is shut just before the command is
signalled, so the command can tell work that it finished from work that was cut short.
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
HEAD_START_SECONDS = 0.1
PR_SET_CHILD_SUBREAPER = 36
SHUT_WR = 1


def keep(host: int, input_socket: int, command: list[str]) -> int:
    if input_socket:
        os.set_inheritable(input_socket, False)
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
        # SIGHUP is no reason to end, since a run outlives its terminal.
        if select.select([woken], [], [], 0.1)[0] and {signal.SIGTERM, signal.SIGINT} & {*os.read(woken, 512)}:
            sweep(child, codes, input_socket)
            return -signal.SIGTERM
    sweep(child, codes, input_socket)
    return codes[child]


def collect(codes: dict[int, int]) -> bool:
    """Note the children that have exited, and say whether any are left."""
    try:
        while (exited := os.waitpid(-1, os.WNOHANG))[0]:
            codes[exited[0]] = os.waitstatus_to_exitcode(exited[1])
    except ChildProcessError:
        return False
    return True


def sweep(child: int, codes: dict[int, int], input_socket: int) -> None:
    paused = set() if child in codes else tell_first(child, codes, input_socket)
    others = (paused | descendants() if collect(codes) else paused) - {child}
    send(signal.SIGTERM, others)
    send_to_orphans(signal.SIGTERM, child)
    send(signal.SIGCONT, others)
    deadline = time.monotonic() + GRACE_SECONDS
    while collect(codes):
        time.sleep(0.005)
        if time.monotonic() > deadline:
            send(signal.SIGKILL, descendants())
            send_to_orphans(signal.SIGKILL, child)


def tell_first(child: int, codes: dict[int, int], input_socket: int) -> set[int]:
    """Signal the command, so that it knows of the end before its processes exit early. Gives those, paused."""
    others = descendants() - {child}
    send(signal.SIGSTOP, others)
    if input_socket:
        ctypes.CDLL(None).shutdown(input_socket, SHUT_WR)
    send(signal.SIGTERM, {child})
    deadline = time.monotonic() + HEAD_START_SECONDS
    while others and collect(codes) and child not in codes and time.monotonic() < deadline:
        time.sleep(0.005)
    return others


def descendants() -> set[int]:
    import psutil

    return {process.pid for process in psutil.Process().children(recursive=True)}


def send(number: int, processes: set[int]) -> None:
    for process in processes:
        with contextlib.suppress(OSError):
            os.kill(process, number)


def send_to_orphans(number: int, child: int) -> None:
    """Only on Linux do they stay descendants. Elsewhere the command's process group reaches most of them."""
    if sys.platform != "linux":
        with contextlib.suppress(OSError):
            os.killpg(child, number)


if __name__ == "__main__":
    code = keep(int(sys.argv[1]) or os.getppid(), int(sys.argv[2]), sys.argv[3:])
    if code < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code)
