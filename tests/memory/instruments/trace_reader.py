"""Reads a trace as docs/instruments.md defines it, and shares nothing with the library."""

import io
import struct
from dataclasses import dataclass, field

THREAD, ALLOCATE, FREE, REFUSAL, RESERVED, END = range(1, 7)


class Fields(io.BytesIO):
    def take(self, count: int) -> bytes:
        taken = self.read(count)
        if len(taken) < count:
            raise EOFError
        return taken

    def number(self) -> int:
        value = shift = 0
        while True:
            (byte,) = self.take(1)
            value |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return value

    def text(self) -> str:
        return self.take(self.number()).decode(errors="replace")


@dataclass
class Call:
    kind: int
    time: int
    thread: int
    stream: int
    address: int
    size: int
    alignment: int = 0
    status: int = 0
    label: str = ""


@dataclass
class Trace:
    wall_time: int = 0
    monotonic_time: int = 0
    process: int = 0
    memory_kind: int = 0
    device: str = ""
    spec: str = ""
    calls: list[Call] = field(default_factory=list)
    reserved: list[int] = field(default_factory=list)
    system_ids: dict[int, int] = field(default_factory=dict)
    has_end: bool = False


def read_records(file: Fields, trace: Trace) -> None:
    time = address = 0
    labels: dict[int, str] = {}
    while kind := file.number():
        record = Fields(file.take(file.number()))
        time += record.number()
        thread = record.number()
        if kind == THREAD:
            trace.system_ids[thread] = record.number()
            labels[thread] = record.text()
        elif kind in (ALLOCATE, FREE, REFUSAL):
            stream = record.number()
            address ^= record.number()
            call = Call(kind, time, thread, stream, address, record.number(), label=labels[thread])
            call.alignment = 1 << record.number() if kind == ALLOCATE else 0
            call.status = record.number() if kind != FREE else 0
            trace.calls.append(call)
        elif kind == RESERVED:
            trace.reserved.append(record.number())
        elif kind == END:
            trace.has_end = True


def read_trace(content: bytes) -> Trace:
    file, trace = Fields(content), Trace()
    try:
        magic, version, length = struct.unpack("<8sII", file.take(16))
        assert (magic, version) == (b"ISTTRACE", 1)
        header = Fields(file.take(length))
        trace = Trace(*(header.number() for _ in range(4)), header.text(), header.text())
        read_records(file, trace)
    except EOFError:
        pass
    return trace
