"""The handshake with which adda starts an adapter."""

from __future__ import annotations

from collections.abc import Sequence

PROTOCOL = 2
DESCRIPTOR_FLAG = "--adda-adapter-descriptor"
_PROTOCOL_FLAG, _NAME_FLAG = "--adda-adapter-protocol", "--adda-adapter-name"


class InfrastructureError(Exception):
    """No fault of the design's."""


def handshake(name: str) -> list[str]:
    return [_PROTOCOL_FLAG, str(PROTOCOL), _NAME_FLAG, name]


def consume_adapter_invocation(arguments: Sequence[str], *, expected_name: str) -> list[str]:
    """The arguments without the handshake, if they begin with one. A wrong one exits with a message."""
    words = list(arguments)
    if not words or not words[0].startswith((_PROTOCOL_FLAG, _NAME_FLAG)):
        return words
    if len(words) < 4 or (words[0], words[2]) != (_PROTOCOL_FLAG, _NAME_FLAG):
        raise SystemExit(f"The handshake is malformed. It must be: {' '.join(handshake(expected_name))}")
    if words[1] != str(PROTOCOL):
        raise SystemExit(f"The handshake asks for protocol {words[1]}, and this adapter speaks {PROTOCOL}.")
    if words[3] != expected_name:
        raise SystemExit(f'The handshake is for the adapter "{words[3]}", and this is "{expected_name}".')
    return words[4:]
