"""Usage: bcc_host.py PROGRAM [FLAG...]. The script that Python BCC needs around a BPF program."""
import ctypes
import operator
import signal
import struct
import sys

from bcc import BPF

# struct event of events.c. Unpacking it is faster than BCC's event().
EVENT = struct.Struct("QII16s")
EventBytes = ctypes.c_char * EVENT.size

with open(sys.argv[1]) as source_file:
    source = source_file.read()
program = BPF(text=source, cflags=sys.argv[2:])
write = sys.stdout.buffer.write


def print_event(_context: object, address: int, _size: int) -> None:
    time, tid, index, comm = EVENT.unpack(EventBytes.from_address(address))
    write(b"event %d %d %d %s\n" % (time, tid, index, comm.rstrip(b"\0")))


poll = signal.pause
if "(events" in source and "-DRING" in sys.argv:
    program["events"].open_ring_buffer(print_event)
    poll = program.ring_buffer_poll
elif "(events" in source:
    program["events"].open_perf_buffer(print_event, page_cnt=1024, lost_cb=lambda _count: None)
    poll = program.perf_buffer_poll

# ctypes would discard a KeyboardInterrupt raised in a callback.
interrupts: list[int] = []
signal.signal(signal.SIGINT, lambda number, _frame: interrupts.append(number))
print("attached", flush=True)
while not interrupts:
    poll()
if "(durations" in source:
    program["durations"].print_log2_hist()
if "(entries" in source:
    entries = [(key.value, value.value) for key, value in program["entries"].items_lookup_batch()]
    entries.sort(key=operator.itemgetter(1))
    write(b"".join(b"%d %d\n" % entry for entry in entries))
