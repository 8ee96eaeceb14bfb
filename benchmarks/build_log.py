"""A made-up build log, the same every time: compiler lines, warnings, downloads and test results."""

import random
from collections.abc import Iterator
from functools import cache

_SEED = 1
_BYTES = 1_000_000
_VOCABULARY = """
    account adapter alloc archive async atomic auth backend batch binary buffer builder bundle cache channel
    checksum cipher client clock codec column commit config context cursor daemon decoder device digest driver
    encoder engine entry event export factory filter format frame gateway graph handler hash header heap index
    journal kernel layout lexer limit loader lock logger manager matrix memory merge metric module monitor mutex
    network node object option packet page parser path pipeline plugin policy pool process proxy query queue
    range reader record registry render replica request resolver router runtime scanner schema segment server
    session shader signal socket source stack storage stream symbol table task thread timer token trace tree
    unicode update value vector version volume walker widget window worker writer
"""
_WORDS = _VOCABULARY.split()


@cache
def build_log() -> bytes:
    """Whole lines, about a megabyte of them."""
    log = bytearray()
    lines = _lines(random.Random(_SEED))
    while len(log) < _BYTES:
        log += f"{next(lines)}\n".encode()
    return bytes(log)


def _lines(chance: random.Random) -> Iterator[str]:
    def name(most: int = 2) -> str:
        return "_".join(chance.sample(_WORDS, chance.randint(1, most)))

    step, folder = 0, name()
    while True:
        step += 1
        if chance.random() < 0.08:
            folder = f"{name(1)}/{name()}"
        file, progress = f"src/{folder}/{name(3)}", f"[{step}/12000]"
        version = f"{chance.randrange(4)}.{chance.randrange(30)}.{chance.randrange(15)}"
        kind = chance.random()
        if kind < 0.40:
            yield f"{progress} \x1b[32mBuilding CXX object {file}.cpp.o\x1b[0m"
        elif kind < 0.52:
            yield f"cc -O2 -g -Wall -fPIC -Iinclude/{name(1)} -DHAVE_{name().upper()} -c {file}.c -o build/{file}.o"
        elif kind < 0.64:
            yield f"\x1b[1;32m   Compiling\x1b[0m {name().replace('_', '-')} v{version}"
        elif kind < 0.70:
            yield f"Fetched {name()}-{version}.tar.gz ({chance.randrange(9000)} kB) {chance.randbytes(20).hex()}"
        elif kind < 0.93:
            yield f"test {name(1)}::{name()}::test_{name(4)} ... \x1b[32mok\x1b[0m ({chance.expovariate(20):.3f}s)"
        elif kind < 0.96:
            yield f"{progress} \x1b[1;32mLinking CXX static library lib/lib{name()}.a\x1b[0m"
        else:
            line, variable = chance.randrange(1, 2000), name()
            yield f"{file}.c:{line}:10: \x1b[1;35mwarning:\x1b[0m unused variable ‘{variable}’ [-Wunused-variable]"
            yield f"{line:5} |   size_t {variable} = {name()}({name(1)}, {chance.randrange(4096)});"
            yield f"      |          ^{'~' * (len(variable) - 1)}"
