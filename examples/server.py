"""PYTHONPATH=build/target/bindings/python perfroi run -- python3 examples/server.py"""

import asyncio
import json

import perfroi


@perfroi.region("request")
async def serve(size: int) -> int:
    with perfroi.region("fetch"):
        await asyncio.sleep(0.05)  # the other requests run meanwhile, and are not counted here
        numbers = list(range(size))
    with perfroi.region("encode"):
        perfroi.work(size)
        return len(json.dumps(numbers))


async def main() -> None:
    print(sum(await asyncio.gather(*(serve(10_000) for _ in range(20)))))


with perfroi.region("serve", process=True):
    asyncio.run(main())
