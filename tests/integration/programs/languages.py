"""languages.py LIBRARY SCENARIO. The interpreter takes faults of its own, so each scenario runs
several times, and the cost of a call is the least of them."""

import asyncio
import concurrent.futures
import contextlib
import ctypes
import sys

import perfroi

c = ctypes.CDLL(sys.argv[1])
c.prepare()


def fault(count):
    c.fault(ctypes.c_long(count))


def nested():
    @ctypes.CFUNCTYPE(None)
    @perfroi.region
    def inner():
        fault(5)
        perfroi.work(5_000_000_007)

    with perfroi.region("all", process=True):
        for _ in range(10):
            with perfroi.region("outer"):
                fault(2)
                c.inside_c(inner)


def generators():
    @perfroi.region("numbers")
    def numbers():
        for number in range(3):
            with perfroi.region("step"):
                fault(1)
                yield number
                fault(2)

    @contextlib.contextmanager
    def spanning():
        with perfroi.region("consumer"):
            yield

    with spanning():
        for _ in zip(numbers(), numbers()):  # the second is closed early
            fault(100)


def coroutines():
    async def helper():
        with perfroi.region("helper"):
            fault(10)
            await asyncio.sleep(0)
            fault(20)

    @perfroi.region("stream")
    async def stream():
        for number in range(2):
            fault(3)
            await asyncio.sleep(0)
            yield number

    @perfroi.region("request")
    async def request():
        fault(1)
        await helper()
        async for _ in stream():
            fault(50)

    @perfroi.task
    async def cancelled():
        with perfroi.region("cancelled"):
            fault(4)
            await asyncio.sleep(100)

    async def main():
        waiting = asyncio.create_task(cancelled())
        await asyncio.gather(*(request() for _ in range(5)))
        waiting.cancel()

    asyncio.run(main())


def pool():
    def job(path):
        with path, perfroi.region("job"):
            fault(6)

    with perfroi.region("phase"), concurrent.futures.ThreadPoolExecutor(3) as workers:
        list(workers.map(job, [perfroi.capture()] * 8))


for _ in range(10):
    globals()[sys.argv[2]]()
