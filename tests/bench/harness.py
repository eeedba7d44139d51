"""Starts tracers and workloads, and interleaves measurements."""
import contextlib
import functools
import json
import os
import pty
import re
import select
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import peer_root

PROJECT = Path(__file__).resolve().parents[2]
# Attaching just after a detach waits for the kernel, so a timed start comes this long after one.
DETACH_SECONDS = 0.3
GUEST_TIMEOUT_SECONDS = 400

Result = TypeVar("Result")


@dataclass
class Options:
    """main.py fills it from the command line."""
    peer_root: Path | None = None
    rounds: int | None = None
    guest: str | None = None


options = Options()
children: list[subprocess.Popen] = []


@dataclass
class Command:
    """Its paths are relative to the working directory, which both roots have."""
    arguments: list[str]
    is_peer: bool = False
    ready_marker: bytes = b"\n"
    environment: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return " ".join(self.arguments)


def host_command(*arguments: object) -> Command:
    return Command(list(map(str, arguments)))


def peer_command(*arguments: object) -> Command:
    return Command(list(map(str, arguments)), is_peer=True)


def bpftrace_command(*arguments: object, lists_kprobes: bool = False) -> Command:
    """bpftrace finds raw tracepoints in ftrace's function list, which is long, or absent without kprobes."""
    function_list = () if lists_kprobes else ("--traceable-functions", "programs/traceable_functions")
    command = peer_command("bpftrace", "-q", "-B", "full", *function_list, *arguments)
    command.ready_marker = b"NOTIFY_PROBES_ATTACHED"
    return command


def python_bcc_command(*arguments: object) -> Command:
    merge_kernel_headers()
    return peer_command("python3", "programs/bcc_host.py", *arguments)


def spawn(command: Command, cpu: int | None = None, **streams: Any) -> tuple[subprocess.Popen, float]:
    """Returns the process and its start time. Both sides take this path, with the clock started inside their root."""
    root, directory, environment = Path("/"), os.getcwd(), dict(os.environ)
    if command.is_peer:
        root, directory, environment = options.peer_root, peer_root.WORKING_DIRECTORY, peer_root.ENVIRONMENT
    environment = environment | command.environment
    affinity = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, affinity if cpu is None else {cpu})
        with peer_root.change_root(root, directory):
            start_time = time.perf_counter()
            process = subprocess.Popen(command.arguments, env=environment, stdin=subprocess.DEVNULL, process_group=0, **streams)
    finally:
        os.sched_setaffinity(0, affinity)
    children.append(process)
    return process, start_time


def kill_children() -> None:
    """A failed group's tracers would slow the later groups."""
    for process in children:
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    children.clear()


class CommandError(Exception):
    def __init__(self, command: Command, status: int | None, stderr_path: str) -> None:
        super().__init__(f"'{command}' exited with status {status}: {Path(stderr_path).read_text(errors='replace')[-2000:]}")


def time_command(command: Command) -> float:
    """Returns its seconds. Its output is in the file command.out."""
    with open("command.out", "wb") as stdout, open("command.err", "wb") as stderr:
        process, start_time = spawn(command, stdout=stdout, stderr=stderr)
    status = process.wait()
    seconds = time.perf_counter() - start_time
    if status != 0:
        raise CommandError(command, status, "command.err")
    return seconds


def read_last_output() -> bytes:
    return Path("command.out").read_bytes()


def get_output(command: Command) -> bytes:
    time_command(command)
    return read_last_output()


def fetch_directory(name: str) -> Path:
    return Path(subprocess.check_output([PROJECT / "tests/guest/fetch", name], text=True).strip())


def has_kprobes() -> bool:
    return Path("/sys/bus/event_source/devices/kprobe").exists()


def run_in_guests(group: str, *kernels: str) -> None:
    """Each guest prints its own rows."""
    failed_kernels = []
    for kernel in kernels:
        rounds = ("--rounds", options.rounds) if options.rounds else ()
        command = host_command(PROJECT / "tests/guest/run", kernel, "--timeout", GUEST_TIMEOUT_SECONDS, "--",
                               PROJECT / "tests/with-tracefs", PROJECT / "tests/bench/main.py",
                               "--guest", kernel, "--peer-root", options.peer_root, *rounds, group)
        if spawn(command)[0].wait() != 0:
            failed_kernels.append(kernel)
    assert not failed_kernels, f"group '{group}' failed on Linux {', '.join(failed_kernels)}"


@functools.cache
def get_kernel_headers() -> Path:
    """Debian's 6.1 headers, as hotprobe takes them."""
    kernel = fetch_directory("6.1")
    return kernel / f"root/usr/src/linux-headers-{(kernel / 'release').read_text().strip()}"


@functools.cache
def merge_kernel_headers() -> None:
    """libbcc needs Debian's common and architecture-specific trees as one."""
    os.makedirs("merged-headers", exist_ok=True)
    headers = get_kernel_headers()
    for tree in headers.with_name(headers.name.replace("-amd64", "-common")), headers:
        subprocess.run(["cp", "-r", tree / "include", tree / "arch", "merged-headers"], check=True)


class Tracer:
    """Returns once the probes are attached. A terminal makes the peers flush; `to_file` is for large outputs."""

    def __init__(self, command: Command, to_file: bool = False, cpu: int | None = None) -> None:
        self.command = command
        self.output = b""
        self.to_file = to_file
        self.stop_seconds = 0.0
        if to_file:
            writer = os.open("tracer.out", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            self.reader = os.open("tracer.out", os.O_RDONLY)
        else:
            self.reader, writer = pty.openpty()
        with open("tracer.err", "wb") as stderr:
            self.process, start_time = spawn(command, cpu, stdout=writer, stderr=stderr)
        os.close(writer)
        self.wait_for_output(command.ready_marker)
        self.start_seconds = time.perf_counter() - start_time

    def read_output(self) -> bytes:
        try:
            chunk = os.read(self.reader, 1 << 20)
        except OSError:
            return b""
        self.output += chunk
        return chunk

    def wait_for_output(self, marker: bytes, count: int = 1) -> None:
        while self.output.count(marker) < count:
            if self.read_output():
                continue
            if self.process.poll() is not None:
                raise CommandError(self.command, self.process.returncode, "tracer.err")
            time.sleep(0.001)

    def get_cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    def get_memory_bytes(self) -> int:
        """The resident size, plus what the kernel charges for its maps and programs."""
        proc = Path(f"/proc/{self.process.pid}")
        charged = {}
        for info in map(Path.read_text, (proc / "fdinfo").iterdir()):
            if size := re.search(r"memlock:\s*(\d+)", info):
                charged[re.search(r"(map|prog)_id:.*", info)[0]] = int(size[1])
        return 1024 * int(re.search(r"VmRSS:\s*(\d+)", (proc / "status").read_text())[1]) + sum(charged.values())

    def stop(self) -> "Tracer":
        start_time = time.perf_counter()
        self.process.send_signal(signal.SIGINT)
        while not self.to_file:
            # The peers miss a SIGINT that arrives just before they block.
            if not select.select([self.reader], [], [], 30 if options.guest else 2)[0]:
                self.process.send_signal(signal.SIGINT)
            elif not self.read_output():
                break
        # With a timeout, wait() would poll at intervals of up to 50 ms.
        if self.process.wait() != 0:
            raise CommandError(self.command, self.process.returncode, "tracer.err")
        self.stop_seconds = time.perf_counter() - start_time
        self.close_output()
        return self

    def kill(self) -> "Tracer":
        self.process.kill()
        self.process.wait()
        self.close_output()
        return self

    def close_output(self) -> None:
        if self.to_file:
            self.output = Path("tracer.out").read_bytes()
        os.close(self.reader)

    def get_records(self, record_type: str) -> list[dict[str, Any]]:
        prefix = f'{{"type":"{record_type}"'.encode()
        return [json.loads(line) for line in self.output.splitlines() if line.startswith(prefix)]

    def assert_histogram_total(self, minimum: float) -> None:
        """Reads hotprobe's JSON, or the bars that any side draws."""
        total = (sum(record["count"] for record in self.get_records("histogram")) or
                 sum(map(int, re.findall(rb" (\d+) +\|", self.output))))
        assert total >= minimum, f"'{self.command}' counted {total}, expected at least {minimum}: {self.output[-1000:]!r}"

    def assert_nothing_lost(self) -> None:
        """Except what the kernel itself did not report."""
        assert not re.search(rb"_full|context_dropped|task_untracked", self.output[-2000:]), self.output[-2000:]


def time_start(command: Command) -> Tracer:
    """Returns the stopped tracer. A short workload gives it something to report."""
    time.sleep(DETACH_SECONDS)
    tracer = Tracer(command)
    time_command(host_command("workload", "pingpong", "count=100", "cpu=1"))
    time.sleep(0.01)
    return tracer.stop()


class PausedWorkload:
    """Has a PID to trace before it runs."""

    def __init__(self, *settings: str) -> None:
        self.process, _ = spawn(host_command("workload", *settings, "wait=1"), stdout=subprocess.PIPE)
        self.process.stdout.readline()
        self.pid = self.process.pid

    def run(self) -> bytes:
        self.process.send_signal(signal.SIGUSR1)
        output = self.process.communicate()[0]
        assert self.process.returncode == 0, f"{self.process.args} exited with status {self.process.returncode}"
        return output


def interleave(round_count: int, measures: dict[str, Callable[[], Result]]) -> dict[str, list[Result]]:
    """Calls each measure in turn, `round_count` times, and returns the results by name."""
    results: dict[str, list[Result]] = {name: [] for name in measures}
    for _ in range(options.rounds or round_count):
        for name, measure in measures.items():
            results[name].append(measure())
    return results
