"""Starting from the cache, memory, and other short waits."""
import functools
import shutil
from functools import partial
from pathlib import Path

from harness import (Command, PausedWorkload, Tracer, bpftrace_command, has_kprobes, host_command, interleave, peer_command,
                     python_bcc_command, read_last_output, run_in_guests, time_command, time_start)
from report import print_absolute, print_comparison

OWN_NAMES = "cpudist", "taskwatch", "migcost", "llcstat", "sysflame", "hotprobe run"
HISTOGRAM_NAMES = "cpudist", "hotprobe run", "libbpf-tools", "bpftrace", "Python BCC"
CAPTURE_MS = 200


def make_commands(with_all: bool = True) -> dict[str, Command]:
    """Returns hotprobe's commands and the peers that do cpudist's job, each run once to warm the caches."""
    commands = {
        "cpudist": host_command("cpudist"),
        "taskwatch": host_command("taskwatch", PausedWorkload("spin", "ms=0").pid),
        "migcost": host_command("migcost"),
        "libbpf-tools": peer_command("cpudist-libbpf"),
    }
    if with_all:
        commands |= {
            "llcstat": host_command("llcstat", "--events", "page-faults,major-faults"),
            "sysflame": host_command("sysflame", "-g", 100),
            "hotprobe run": host_command("hotprobe", "run", "programs/on_cpu.c"),
            "bpftrace": bpftrace_command("programs/on_cpu.bt"),
            "Python BCC": python_bcc_command("programs/on_cpu.c"),
        }
    for command in commands.values():
        Tracer(command).kill()
    return commands


def time_starts(round_count: int, commands: dict[str, Command]) -> dict[str, list[Tracer]]:
    tracers = interleave(round_count, {name: partial(time_start, command) for name, command in commands.items()})
    for name in HISTOGRAM_NAMES:
        for tracer in tracers.get(name, []):
            tracer.assert_histogram_total(1)
    return tracers


@functools.cache
def time_all_starts() -> dict[str, list[Tracer]]:
    """The rows of starts and of exits share these runs."""
    return time_starts(9, make_commands())


def compare_starts() -> None:
    seconds = {name: [tracer.start_seconds for tracer in tracers] for name, tracers in time_all_starts().items()}
    for name in OWN_NAMES:
        print_comparison(f"Cached start, {name}", "ms", seconds[name], "libbpf-tools", seconds["libbpf-tools"],
                         8 if name == "cpudist" else 4)
    for peer in "bpftrace", "Python BCC":
        print_comparison("Cached start, cpudist", "ms", seconds["cpudist"], peer, seconds[peer])


def compare_starts_with_kprobes() -> None:
    """cpudist has no kprobe, and shows what emulation does to the ratio."""
    if not has_kprobes():
        return run_in_guests("kprobes", "6.12")
    seconds = {name: [tracer.start_seconds for tracer in tracers]
               for name, tracers in time_starts(5, make_commands(with_all=False)).items()}
    for name in "cpudist", "taskwatch", "migcost":
        print_comparison(f"Cached start with headers and kprobes, {name}", "ms", seconds[name],
                         "libbpf-tools", seconds["libbpf-tools"])


def compare_memory() -> None:
    def measure_memory(name: str, command: Command) -> int:
        tracer = Tracer(command)
        time_command(host_command("workload", "pingpong", "count=20000", "cpu=1"))
        size = tracer.get_memory_bytes()
        tracer.stop()
        if name in HISTOGRAM_NAMES:
            tracer.assert_histogram_total(1)
        return size

    sizes = interleave(3, {name: partial(measure_memory, name, command) for name, command in make_commands().items()})
    print_comparison("Memory, cpudist", "MB", sizes["cpudist"], "libbpf-tools", sizes["libbpf-tools"], 2)
    print_comparison("Memory, cpudist", "MB", sizes["cpudist"], "bpftrace", sizes["bpftrace"])
    for name in OWN_NAMES:
        print_comparison(f"Memory, {name}", "MB", sizes[name], "Python BCC", sizes["Python BCC"], 10)


def time_listing(command: Command) -> float:
    seconds = time_command(command)
    assert b"sched:sched_switch" in read_last_output(), f"'{command}' did not list sched_switch"
    return seconds


def time_sysflame_capture() -> float:
    shutil.rmtree("captures", ignore_errors=True)
    Path("captures").mkdir()
    seconds = time_command(host_command("sysflame", "--now", "-s", "1m", "--output-dir", "captures",
                                        "--", "workload", "zero", f"ms={CAPTURE_MS}"))
    assert any(b"read_zero" in path.read_bytes() for path in Path("captures").rglob("*.svg")), "sysflame did not sample read_zero"
    return seconds - CAPTURE_MS / 1000


def time_perf_capture() -> float:
    """Like sysflame, it samples only the workload's kernel stacks. Build IDs and BPF events would only slow it."""
    Path("perf.data").unlink(missing_ok=True)
    seconds = time_command(peer_command("perf", "record", "-g", "--kernel-callchains", "-e", "cpu-clock", "-F", 200, "--no-buildid",
                                        "--no-bpf-event", "--", "./workload", "zero", f"ms={CAPTURE_MS}"))
    seconds += time_command(peer_command("perf", "script", "--no-inline"))
    assert b"read_zero" in read_last_output(), "perf did not sample read_zero"
    return seconds - CAPTURE_MS / 1000


def compare_waits() -> None:
    seconds = {name: [tracer.stop_seconds for tracer in tracers] for name, tracers in time_all_starts().items()}
    for name in OWN_NAMES:
        print_comparison(f"Exit after Ctrl-C, {name}", "ms", seconds[name], "libbpf-tools", seconds["libbpf-tools"])
    print_comparison("Exit after Ctrl-C, hotprobe run", "ms", seconds["hotprobe run"], "bpftrace", seconds["bpftrace"])

    shutil.copy(shutil.which("workload"), "workload")
    measures = {
        "listing": partial(time_listing, host_command("hotprobe", "list", "tracepoint:*")),
        "bpftrace": partial(time_listing, bpftrace_command("-l", "tracepoint:*")),
        "capture": time_sysflame_capture,
        "perf": time_perf_capture,
        "matrix": partial(time_command, host_command("migcost", "--bench")),
    }
    for measure in measures.values():
        measure()
    seconds = interleave(5, measures)
    print_comparison("Listing tracepoints", "ms", seconds["listing"], "bpftrace", seconds["bpftrace"])
    print_comparison("A first capture, beyond its sampling", "ms", seconds["capture"], "perf record and script", seconds["perf"])
    print_absolute("migcost --bench", "ms", seconds["matrix"])
