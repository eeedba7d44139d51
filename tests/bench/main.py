#!/usr/bin/python3 -B
"""Times hotprobe beside its peers. hotprobe-performance(7) has the method."""
import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import compilation
import overhead
import peer_root
import report
import startup
import volume
from harness import GUEST_TIMEOUT_SECONDS, PROJECT, fetch_directory, kill_children, options

GROUPS = {
    "start": startup.compare_starts,
    "first": compilation.compare_first_start,
    "rerun": compilation.compare_reruns,
    "watch": compilation.compare_watch,
    "cpudist": overhead.compare_cpudist,
    "taskwatch": overhead.compare_taskwatch,
    "bystanders": overhead.compare_bystanders,
    "llcstat": overhead.measure_llcstat,
    "sysflame": overhead.measure_sysflame,
    "memory": startup.compare_memory,
    "waits": startup.compare_waits,
    "flame": volume.compare_flame_graphs,
    "events": volume.compare_events,
    "map": volume.compare_large_map,
    "threads": volume.measure_threads,
    # These boot guests, whose run time varies most, so they come last.
    "kprobes": startup.compare_starts_with_kprobes,
    "glob": volume.compare_glob,
}
# These may first download kernel headers or boot guests, or have a long corpus to compile.
LONG_GROUPS = {"start", "kprobes", "rerun", "glob"}
TIMEOUT_SECONDS = 240


def parse_arguments() -> list[str]:
    """Fills `options`, and returns the names of the groups to run."""
    parser = argparse.ArgumentParser(prog="dev bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of: {' '.join(GROUPS)} (all)")
    parser.add_argument("--rounds", type=int, metavar="N", help="take N rounds in every group, or N programs in rerun")
    parser.add_argument("--peer-root", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--guest", help=argparse.SUPPRESS)
    groups = parser.parse_args(namespace=options).groups
    if unknown := [name for name in groups if name not in GROUPS]:
        parser.error(f"unknown group '{unknown[0]}': expected one of {' '.join(GROUPS)}")
    if options.rounds is not None and options.rounds < 1:
        parser.error(f"--rounds is {options.rounds}: expected at least 1")
    return groups or list(GROUPS)


def raise_timeout(_signal_number: int, _frame: object) -> None:
    raise TimeoutError("the group exceeded its timeout")


def run_group(name: str) -> bool:
    """Returns whether it ran to its end. A missed target is not a failure."""
    start_time = time.monotonic()
    signal.alarm(2 * GUEST_TIMEOUT_SECONDS + 60 if name in LONG_GROUPS else TIMEOUT_SECONDS)
    try:
        GROUPS[name]()
        return True
    except Exception:
        traceback.print_exc()
        return False
    finally:
        signal.alarm(0)
        kill_children()
        if not options.guest:
            print(f"Group {name} took {time.monotonic() - start_time:.0f} s.", file=sys.stderr)


def main() -> None:
    groups = parse_arguments()
    signal.signal(signal.SIGALRM, raise_timeout)
    options.peer_root = options.peer_root or fetch_directory("peers")
    peer_root.configure_root(options.peer_root)
    os.environ["PATH"] = f"{PROJECT}/build/bin:{PROJECT}/build/tests:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as working_directory:
        os.chdir(working_directory)
        shutil.copytree(PROJECT / "tests/bench/programs", "programs")
        peer_root.mount_root(options.peer_root)
        # A guest keeps its default cache from boot to boot, which saves slow emulated compiles.
        if not options.guest:
            os.environ["HOTPROBE_CACHE_DIR"] = f"{working_directory}/cache"
            print(f"Peers: {peer_root.describe_versions(options.peer_root)}.\n")
            report.print_header()
        failed_groups = [name for name in groups if not run_group(name)]
    if failed_groups:
        sys.exit(f"Failed groups: {' '.join(failed_groups)}")


main()
