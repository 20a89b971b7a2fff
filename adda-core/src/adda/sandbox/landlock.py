"""A script: `landlock.py RULES.json COMMAND...` restricts itself with Landlock, then becomes the command."""

import ctypes
import json
import os
import struct
import sys

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_NO_NEW_PRIVS = 38
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
TRUNCATE, IOCTL_DEV, RESOLVE_UNIX = 1 << 14, 1 << 15, 1 << 16
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV | RESOLVE_UNIX
OLDEST_ABI = 4

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        sys.exit(f"Landlock is not available: {os.strerror(ctypes.get_errno())}")
    return result


def call(number: int, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(word) if isinstance(word, int) else word for word in (number, *arguments))
    return checked(libc.syscall(*words))


def restrict(allow: dict[str, str], network: bool) -> None:
    abi = call(CREATE_RULESET, None, 0, 1)
    if abi < OLDEST_ABI:
        sys.exit(f"this kernel has Landlock ABI {abi}, and adda needs {OLDEST_ABI} (Linux 6.7)")
    everything = (1 << 15) - 1 | (IOCTL_DEV if abi >= 5 else 0) | (RESOLVE_UNIX if abi >= 9 else 0)
    tcp_and_udp = 0b1111 if abi >= 10 else 0b11
    signals_and_abstract_sockets = 0b11 if abi >= 6 else 0
    handled = struct.pack("QQQ", everything, 0 if network else tcp_and_udp, signals_and_abstract_sockets)
    ruleset = call(CREATE_RULESET, handled, len(handled), 0)
    rights = {"list": READ_DIR, "read": EXECUTE | READ_FILE | READ_DIR, "write": everything}
    for path, access in allow.items():
        try:
            handle = os.open(path, os.O_PATH)
        except OSError:
            continue
        allowed = rights[access] if os.path.isdir(path) else rights[access] & FILE_RIGHTS
        call(ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, handle), 0)
        os.close(handle)
    checked(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    # With root's capabilities, the host's environment would stay readable under /proc.
    checked(libc.capset(ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0)), bytes(24)))
    call(RESTRICT_SELF, ruleset, 0)


if __name__ == "__main__":
    with open(sys.argv[1]) as rules:
        restrict(**json.load(rules))
    os.execvp(sys.argv[2], sys.argv[2:])
