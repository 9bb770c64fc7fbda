#!/usr/bin/env python3
"""Regions with nothing but the FIFOs: perfroi run -- examples/fifos.py {ctl} {ack}"""

import contextlib
import sys
from collections.abc import Iterator

ctl = open(sys.argv[1], "wb", buffering=0)
ack = open(sys.argv[2], "rb", buffering=0)


def send(command: str) -> None:
    ctl.write(f"{command}\n".encode())
    ack.read(5)


@contextlib.contextmanager
def region(name: str) -> Iterator[None]:
    send(f"enter {name}")
    try:
        yield
    finally:
        send(f"leave {name}")


with region("build"):
    squares = {n: n * n for n in range(300_000)}
with region("sum"):
    print(sum(squares.values()))
