"""Times empty regions, as names.c does: python_pairs.py CALLS WAY."""

import sys
import time

import perfroi

NAME = "kernel 00000"


def block(calls: int) -> None:
    for _ in range(calls):
        with perfroi.region(NAME):
            pass


def decorator(calls: int) -> None:
    function = perfroi.region(NAME)(lambda: None)
    for _ in range(calls):
        function()


async def _blocks(calls: int) -> None:
    for _ in range(calls):
        with perfroi.region(NAME):
            pass


def block_in_coroutine(calls: int) -> None:
    next(_blocks(calls).__await__(), None)


def coroutine(calls: int) -> None:
    @perfroi.region(NAME)
    async def nothing() -> None: ...

    async def loop() -> None:
        for _ in range(calls):
            await nothing()

    next(loop().__await__(), None)


def generator_step(calls: int) -> None:
    for _ in perfroi.region(NAME)(lambda: (yield from range(calls)))():
        pass


for _ in range(2):
    start = time.perf_counter_ns()
    globals()[sys.argv[2]](int(sys.argv[1]))
print((time.perf_counter_ns() - start) / int(sys.argv[1]))
