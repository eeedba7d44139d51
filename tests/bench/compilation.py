"""Compiling: the first time, and after an edit."""
import itertools
import os
import sys
import time
from pathlib import Path

from harness import (DETACH_SECONDS, PROJECT, Command, CommandError, Tracer, get_kernel_headers, get_output, host_command,
                     interleave, merge_kernel_headers, options, peer_command, python_bcc_command, time_command, time_start)
from report import print_comparison

ON_CPU = Path("programs/on_cpu.c")
serial_numbers = itertools.count()


def write_edited_copy(program: Path) -> str:
    Path("edited.c").write_text(f"{program.read_text()}\nBPF_ARRAY(edit_{next(serial_numbers)}, u64, 1);\n")
    return "edited.c"


def make_check_command(*arguments: object) -> Command:
    return host_command("hotprobe", "run", "--check", "--headers", get_kernel_headers(), *arguments)


def time_on_cpu_start(command: Command) -> float:
    tracer = time_start(command)
    tracer.assert_histogram_total(1)
    return tracer.start_seconds


def compare_first_start() -> None:
    """This kernel may have no headers, so hotprobe's figure is a compile against Debian's plus a cached start."""
    def time_hotprobe() -> float:
        check = make_check_command(ON_CPU)
        check.environment = {"HOTPROBE_CACHE_DIR": f"{os.getcwd()}/empty{next(serial_numbers)}"}
        return time_command(check) + time_on_cpu_start(host_command("hotprobe", "run", ON_CPU))

    def time_bcc() -> float:
        return time_on_cpu_start(python_bcc_command(ON_CPU))

    time_hotprobe()
    time_bcc()
    seconds = interleave(9, {"hotprobe": time_hotprobe, "bcc": time_bcc})
    print_comparison("First start, empty cache, real headers", "ms", seconds["hotprobe"], "Python BCC", seconds["bcc"], 3)


def compare_reruns() -> None:
    merge_kernel_headers()
    time_command(host_command(PROJECT / "tests/extract_corpus.py", "corpus"))
    own_seconds, stock_seconds = [], []
    for program in sorted(Path("corpus").glob("*.c")):
        if len(own_seconds) == options.rounds:
            break
        flags = [flag for flag in program.with_suffix(".flags").read_text().split() if flag.startswith("-D")]
        try:
            stock_output = get_output(peer_command("python3", "programs/stock_compile.py", write_edited_copy(program), *flags))
        except CommandError:
            continue
        try:
            time_command(make_check_command(*flags, write_edited_copy(program)))
        except CommandError:
            print(f"Skipping {program.stem}, which only stock libbcc compiles.", file=sys.stderr)
            continue
        own_seconds.append(time_command(make_check_command(*flags, write_edited_copy(program))))
        stock_seconds.append(float(stock_output.split()[-1]))
    assert own_seconds, "both sides compiled no program of the corpus, which needs the package bpfcc-tools"
    print_comparison(f"Rerun after an edit, {len(own_seconds)} programs of BCC's tools", "ms", own_seconds,
                     "stock libbcc", stock_seconds, 12, lower_quartile_target=6)


def compare_watch() -> None:
    Path("watched.c").write_text(ON_CPU.read_text())
    watcher = Tracer(host_command("hotprobe", "run", "--json", "--watch", "watched.c"))
    reload_counts = itertools.count(1)

    def time_save() -> float:
        time.sleep(DETACH_SECONDS)
        os.rename(write_edited_copy(ON_CPU), "watched.c")
        start_time = time.perf_counter()
        watcher.wait_for_output(b'"type":"reload"', next(reload_counts))
        return time.perf_counter() - start_time

    def time_rerun() -> float:
        return time_on_cpu_start(host_command("hotprobe", "run", write_edited_copy(ON_CPU)))

    # Both are one compile and little else, so it takes many rounds to distinguish them.
    seconds = interleave(25, {"save": time_save, "rerun": time_rerun})
    watcher.stop()
    print_comparison("From a save to live probes, under --watch", "ms", seconds["save"], "a rerun", seconds["rerun"], 1)
