"""What tracing adds to a workload. The workload has CPU 1, and the tracer CPU 0."""
import time
from collections.abc import Callable
from functools import partial

from harness import Command, PausedWorkload, Tracer, bpftrace_command, get_output, host_command, interleave, peer_command
from report import print_absolute, print_comparison

ROUND_TRIP_COUNT = 3000
RUN_COUNT = 5
PINGPONG = ("pingpong", "process=1", f"count={ROUND_TRIP_COUNT}")
FAULTS = ("faults", "count=20000")


def time_workload(workload: tuple[str, ...]) -> float:
    """Returns the seconds for one operation. Noise only adds, so the minimum of several short runs is steadiest."""
    return min(float(get_output(host_command("workload", *workload, "cpu=1", "timed=1"))) for _ in range(RUN_COUNT)) / 1e9


def subtract_baseline(time_traced: Callable[[], float], time_untraced: Callable[[], float]) -> float:
    """The baseline is the mean of the untraced runs just before and after, which cancels drift."""
    before = time_untraced()
    traced = time_traced()
    return traced - (before + time_untraced()) / 2


def measure_overhead(command: Command, check: Callable[[Tracer], None] | None = None, workload: tuple[str, ...] = PINGPONG) -> float:
    def time_traced() -> float:
        tracer = Tracer(command, cpu=0)
        seconds = time_workload(workload)
        tracer.stop()
        if check:
            check(tracer)
        return seconds

    return subtract_baseline(time_traced, partial(time_workload, workload))


def check_switch_count(tracer: Tracer) -> None:
    """Without -O, libbpf-tools' cpudist counts only the intervals that end in a preemption."""
    arguments = tracer.command.arguments
    switches_per_round_trip = 0.1 if arguments[0] == "cpudist-libbpf" and "-O" not in arguments else 1.9
    tracer.assert_histogram_total(switches_per_round_trip * ROUND_TRIP_COUNT * RUN_COUNT)


def compare_cpudist() -> None:
    modes = {
        "cpudist": {"libbpf-tools": peer_command("cpudist-libbpf"), "bpftrace": bpftrace_command("programs/on_cpu.bt")},
        "cpudist -O": {"libbpf-tools": peer_command("cpudist-libbpf", "-O")},
        "cpudist -P": {"libbpf-tools": peer_command("cpudist-libbpf", "-P")},
        "cpudist --runq": {"libbpf-tools": peer_command("runqlat-libbpf")},
    }
    for mode, peers in modes.items():
        commands = {"hotprobe": host_command(*mode.split(), "--json", "1h")} | peers
        added = interleave(15, {name: partial(measure_overhead, command, check_switch_count) for name, command in commands.items()})
        for peer in peers:
            print_comparison(f"Added to a round trip, {mode}", "ns", added["hotprobe"], peer, added[peer],
                             3 if peer == "libbpf-tools" else None)


def compare_taskwatch() -> None:
    round_trip_count = 100000

    def time_traced(make_command: Callable[[int], Command]) -> float:
        workload = PausedWorkload("pingpong", "process=1", f"count={round_trip_count}", "cpu=1", "timed=1")
        tracer = Tracer(make_command(workload.pid), cpu=0, to_file=True)
        seconds = float(workload.run()) / 1e9
        line_count = tracer.stop().output.count(b"\n")
        minimum = round_trip_count // 2 if tracer.command.is_peer else 2 * round_trip_count
        assert line_count >= minimum, f"'{tracer.command}' printed {line_count} lines, expected at least {minimum}"
        if not tracer.command.is_peer:
            tracer.assert_nothing_lost()
        return seconds

    def time_untraced() -> float:
        return float(PausedWorkload("pingpong", "process=1", f"count={round_trip_count // 4}", "cpu=1", "timed=1").run()) / 1e9

    factories = {
        "text": partial(host_command, "taskwatch", "--tid"),
        "JSON": partial(host_command, "taskwatch", "--json", "--tid"),
        "bpftrace": partial(bpftrace_command, "programs/taskwatch.bt"),
    }
    added = interleave(5, {name: partial(subtract_baseline, partial(time_traced, factory), time_untraced)
                           for name, factory in factories.items()})
    for style in "text", "JSON":
        print_comparison(f"Added to its target's round trip, taskwatch in {style}", "us", added[style], "bpftrace", added["bpftrace"], 8)


def compare_bystanders() -> None:
    idle_pid = PausedWorkload("spin", "ms=0").pid
    added = interleave(11, {
        "taskwatch": partial(measure_overhead, host_command("taskwatch", idle_pid)),
        "migcost": partial(measure_overhead, host_command("migcost", "-p", idle_pid)),
        "all tasks": partial(measure_overhead, host_command("migcost")),
        "empty": partial(measure_overhead, host_command("hotprobe", "run", "programs/empty.c")),
    })
    for name in "taskwatch", "migcost":
        # At most 1.25 times the cost of empty probes.
        print_comparison(f"Added to a bystander's round trip, {name} -p", "ns", added[name], "empty probes", added["empty"], 1 / 1.25)
    print_comparison("Added to a round trip, migcost on all tasks", "ns", added["all tasks"], "empty probes", added["empty"])


def measure_llcstat() -> None:
    def check_references(tracer: Tracer) -> None:
        assert tracer.get_records("total")[0]["references"] > 0, f"'{tracer.command}' counted no references"

    arguments = ("llcstat", "--json", "--events", "page-faults,major-faults", "1h")
    commands = {"llcstat": host_command(*arguments), "llcstat -c 100": host_command(*arguments, "-c", 100)}
    for operation, workload in ("round trip", PINGPONG), ("page fault", FAULTS):
        added = interleave(5, {name: partial(measure_overhead, command, check_references, workload) for name, command in commands.items()})
        for name in commands:
            print_absolute(f"Added to a {operation}, {name}", "ns", added[name])


def measure_sysflame() -> None:
    """Sampling at 49 Hz costs less than the noise, so it is measured at 50 times that rate."""
    def measure_process_share() -> float:
        tracer = Tracer(host_command("sysflame", "-g", 100))
        before = tracer.get_cpu_seconds()
        time.sleep(4)
        cpu_seconds = tracer.get_cpu_seconds() - before
        tracer.stop()
        return cpu_seconds / 4

    def measure_sampling_share() -> float:
        return measure_overhead(host_command("sysflame", "-g", 100, "-i", "10m", "--watch-freq", 49 * 50)) / time_workload(PINGPONG) / 50

    shares = interleave(3, {"process": measure_process_share, "sampling": measure_sampling_share})
    print_absolute("sysflame while it watches, share of a CPU", "%", list(map(sum, zip(*shares.values()))), 0.005)
