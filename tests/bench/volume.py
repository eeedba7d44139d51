"""Large inputs and outputs."""
import os
import random
import socket
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import (PROJECT, Command, PausedWorkload, Tracer, bpftrace_command, get_output, has_kprobes, host_command, interleave,
                     options, peer_command, python_bcc_command, read_last_output, run_in_guests, time_command)
from report import print_comparison, print_scaling

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
MILLION = 1000000

# Makes a tracer's command from the workload's PID.
CommandFactory = Callable[[int], Command]


def write_stacks(path: str, stack_count: int) -> None:
    """Stacks of about 590 bytes that share their roots, as a program's do."""
    generator = random.Random()
    names = [f"subsystem_{generator.randrange(90)}_function_{number}" for number in range(5000)]
    stacks = [[generator.choice(names)]]
    with open(path, "w") as folded:
        for _ in range(stack_count):
            stack = generator.choice(stacks)[:generator.randint(4, 28)]
            stacks.append(stack + generator.choices(names, k=max(generator.randint(14, 29) - len(stack), 1)))
            print(";".join(stacks[-1]), int(generator.paretovariate(1.2)), file=folded)


def draw_flame_graph(command: Command) -> dict[str, float]:
    """Each side runs under its root's time(1), since a direct child's peak size would include this process's."""
    seconds = time_command(replace(command, arguments=["/usr/bin/time", "--format=%M", "--output=peak", *command.arguments]))
    assert read_last_output().count(b"<rect") > 100, f"'{command}' drew at most 100 frames"
    return {"time": seconds, "memory": 1024 * int(Path("peak").read_text())}


def compare_flame_graphs() -> None:
    write_stacks("large", 200000)
    write_stacks("small", 20000)
    results = interleave(3, {
        "large": partial(draw_flame_graph, host_command("hotprobe", "flame", "large")),
        "small": partial(draw_flame_graph, host_command("hotprobe", "flame", "small")),
        "peer": partial(draw_flame_graph, peer_command("perl", FLAMEGRAPH, "large")),
    })
    for metric, unit, target in ("time", "ms", 15), ("memory", "MB", 4):
        title = f"Flame graph of 200,000 stacks ({os.path.getsize('large') / 1e6:.0f} MB), {metric}"
        values = {name: [result[metric] for result in rounds] for name, rounds in results.items()}
        print_comparison(title, unit, values["large"], "flamegraph.pl", values["peer"], target)
        print_scaling(title, unit, values["large"], values["small"])


def make_run_factory(program: str, *flags: str) -> CommandFactory:
    return lambda pid: host_command("hotprobe", "run", program, "--set", f"PID={pid}", *flags)


def make_bcc_factory(program: str, *flags: str) -> CommandFactory:
    return lambda pid: python_bcc_command(program, f"-DPID={pid}", *flags)


def trace_switches(switch_count: int, make_command: CommandFactory) -> tuple[Tracer, float]:
    """Returns the tracer, still running, and the CPU seconds that it spent on the workload."""
    workload = PausedWorkload("pingpong", f"count={switch_count // 2}", "cpu=1")
    tracer = Tracer(make_command(workload.pid), cpu=0, to_file=True)
    before = tracer.get_cpu_seconds()
    workload.run()
    time.sleep(0.3)
    return tracer, tracer.get_cpu_seconds() - before


def compare_events() -> None:
    """A reader that keeps up is limited by its CPU time for each event."""
    def measure_event_cost(make_command: CommandFactory) -> float:
        tracer, cpu_seconds = trace_switches(MILLION // 4, make_command)
        # The peers can miss a SIGINT while they have a backlog.
        event_count = sum(map(tracer.kill().output.count, (b"workload", b"echo")))
        minimum = 10000 if tracer.command.is_peer else MILLION
        assert event_count >= minimum, f"'{tracer.command}' printed {event_count} events, expected at least {minimum}"
        return cpu_seconds / event_count

    program = "programs/events.c"
    factories = {
        "ring buffer": make_run_factory(program, "-DRING"),
        "ring buffer, JSON": make_run_factory(program, "-DRING", "--json"),
        "perf buffer": make_run_factory(program),
        "bpftrace": partial(bpftrace_command, "programs/events.bt"),
        "BCC ring": make_bcc_factory(program, "-DRING"),
        "BCC perf": make_bcc_factory(program),
    }
    costs = interleave(3, {name: partial(measure_event_cost, factory) for name, factory in factories.items()})
    for name, bcc_name in ("ring buffer", "BCC ring"), ("ring buffer, JSON", "BCC ring"), ("perf buffer", "BCC perf"):
        title = f"CPU time for each of a million events, {name}"
        print_comparison(title, "ns", costs[name], "bpftrace", costs["bpftrace"], 10)
        print_comparison(title, "ns", costs[name], "Python BCC", costs[bcc_name], 2)


def compare_large_map() -> None:
    def time_printing(entry_count: int, make_command: CommandFactory) -> float:
        tracer, _ = trace_switches(entry_count // 8, make_command)
        printed_count = tracer.stop().output.count(b'"key"' if "--json" in tracer.command.arguments else b"\n")
        assert printed_count >= entry_count, f"'{tracer.command}' printed {printed_count} entries, expected at least {entry_count}"
        return tracer.stop_seconds

    program = "programs/large_map.c"
    seconds = interleave(3, {
        "text": partial(time_printing, MILLION, make_run_factory(program, "-DSIZE=1100000")),
        "json": partial(time_printing, MILLION, make_run_factory(program, "-DSIZE=1100000", "--json")),
        "small": partial(time_printing, MILLION // 10, make_run_factory(program, "-DSIZE=110000")),
        "bpftrace": partial(time_printing, MILLION, partial(bpftrace_command, "programs/large_map.bt")),
        "bcc": partial(time_printing, MILLION, make_bcc_factory(program, "-DSIZE=1100000")),
    })
    title = "Printing a map of a million entries"
    print_comparison(title, "ms", seconds["text"], "bpftrace", seconds["bpftrace"], 2)
    print_comparison(title, "ms", seconds["text"], "Python BCC", seconds["bcc"], 2)
    print_comparison(f"{title}, JSON", "ms", seconds["json"], "bpftrace", seconds["bpftrace"], 2)
    print_scaling(title, "ms", seconds["text"], seconds["small"])


def measure_threads() -> None:
    def measure_cpu_time(thread_count: int, arguments: tuple[str, ...]) -> float:
        workload = PausedWorkload("threads", f"threads={thread_count}", "count=3")
        tracer = Tracer(host_command(*arguments, "--json", "-p", workload.pid), to_file=True)
        workload.run()
        _, status, usage = os.wait4(tracer.process.pid, 0)
        tracer.process.returncode = os.waitstatus_to_exitcode(status)
        tracer.stop().assert_nothing_lost()
        record_count = len(tracer.get_records("summary") + tracer.get_records("histogram"))
        assert record_count >= thread_count, f"'{tracer.command}' reported {record_count} threads, expected {thread_count}"
        return usage.ru_utime + usage.ru_stime

    for arguments in ("cpudist", "-L", "1h"), ("taskwatch",):
        measure_cpu_time(1, arguments)
        seconds = interleave(3, {"large": partial(measure_cpu_time, 10000, arguments), "small": partial(measure_cpu_time, 1000, arguments)})
        print_scaling(f"CPU time for 10,000 threads, {' '.join(arguments[:2])}", "ms", seconds["large"], seconds["small"])


def compare_glob() -> None:
    if not has_kprobes():
        return run_in_guests("glob", "6.12", "6.1")

    def time_start_and_stop(command: Command) -> float:
        tracer = Tracer(command)
        socket.socket(type=socket.SOCK_DGRAM).close()
        assert b"udp_destroy_sock" in tracer.stop().output, f"'{command}' did not count udp_destroy_sock: {tracer.output!r}"
        return tracer.start_seconds + tracer.stop_seconds

    # Debian's 6.1 takes tens of milliseconds for each function.
    pattern, peer_probes, round_count = "[tu][cd]p*", "kprobe:tcp*, kprobe:udp*", 2
    if options.guest == "6.1":
        pattern, peer_probes, round_count = "udp*", "kprobe:udp*", 1
    function_count = len(get_output(host_command("hotprobe", "list", f"kprobe:{pattern}")).splitlines())
    own = host_command("hotprobe", "run", PROJECT / "programs/examples/function_counts.c", "--attach", f"count_call=kprobe:{pattern}")
    own.ready_marker = b"Tracing"
    # BCC's funccount exits at the first function that the kernel rejects.
    peer = bpftrace_command("-e", f'config = {{ missing_probes = "ignore"; }} {peer_probes} {{ @[func] = count(); }}', lists_kprobes=True)

    # These warm the compile cache and the page cache.
    time_command(replace(own, arguments=[*own.arguments, "--check"]))
    time_command(bpftrace_command("--dry-run", "-e", "kprobe:udp_destroy_sock { @[func] = count(); }", lists_kprobes=True))
    seconds = interleave(round_count, {"hotprobe": partial(time_start_and_stop, own), "peer": partial(time_start_and_stop, peer)})
    print_comparison(f"Attaching to {function_count} functions, and exiting", "s", seconds["hotprobe"], "bpftrace", seconds["peer"])
