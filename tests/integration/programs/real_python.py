"""Highlights a file with Pygments, between perf's `enable` and `disable`."""

import os
import sys

from pygments.cmdline import main

ctl = open(os.environ["PERF_CTL_FIFO"], "wb", buffering=0)
ack = open(os.environ["PERF_ACK_FIFO"], "rb", buffering=0)


def send(command):
    ctl.write(command)
    assert ack.read(5) == b"ack\n\0"


send(b"enable\n")
status = main(["pygmentize", "-o", "highlighted.html", sys.argv[1]])
send(b"disable\n")
sys.exit(status)
