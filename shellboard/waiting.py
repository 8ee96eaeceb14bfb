"""Two ways to wait that asyncio lacks."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any


async def at_most(seconds: float | None, job: Coroutine[Any, Any, object]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await job


async def until_one_ends(*jobs: Coroutine[Any, Any, object]) -> None:
    """Then the others are cancelled, and its exception, if any, is raised."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    done.pop().result()
