"""A script: `bridge.py SOCKET` joins its standard streams to a Unix socket, so that a runtime can reach the host."""

import os
import socket
import sys
import threading


def relay(source: int, target: int) -> None:
    while chunk := os.read(source, 1 << 16):
        while chunk:
            chunk = chunk[os.write(target, chunk) :]
    os._exit(0)


if __name__ == "__main__":
    host = socket.socket(socket.AF_UNIX)
    host.connect(sys.argv[1])
    threading.Thread(target=relay, args=(0, host.fileno())).start()
    relay(host.fileno(), 1)
