"""The private Debian root that the peers run in."""
import contextlib
import ctypes
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

# Where the benchmark's working directory is mounted inside the root.
WORKING_DIRECTORY = "/tmp"
ENVIRONMENT = {
    "PATH": "/usr/sbin:/usr/bin",
    "HOME": WORKING_DIRECTORY,
    "BCC_KERNEL_SOURCE": f"{WORKING_DIRECTORY}/merged-headers",
    # bpftrace then prints this name once it has attached, so its scripts need no probe for that.
    "__BPFTRACE_NOTIFY_PROBES_ATTACHED": "1",
}
CLONE_NEWNS = 0x20000
PACKAGES = {
    "BCC": "libbpfcc",
    "libbpf-tools": "libbpf-tools",
    "bpftrace": "bpftrace",
    "perf": "linux-perf",
    "flamegraph.pl of Devel::NYTProf": "libdevel-nytprof-perl",
}


@contextlib.contextmanager
def change_root(root: Path, directory: str) -> Iterator[None]:
    """Children inherit `root` and `directory` from this process, so they need no wrapper."""
    old_root, old_directory = os.open("/", os.O_PATH), os.getcwd()
    try:
        os.chroot(root)
        os.chdir(directory)
        yield
    finally:
        os.fchdir(old_root)
        os.close(old_root)
        os.chroot(".")
        os.chdir(old_directory)


def configure_root(root: Path) -> None:
    """Writes ld.so.cache and Python's byte code once, as the packages' maintainer scripts would."""
    marker = root / "configured"
    if marker.exists():
        return
    libraries = [f"/{path.relative_to(root)}" for path in root.glob("usr/lib/python3*")]
    with change_root(root, "/"):
        subprocess.run(["ldconfig"], env=ENVIRONMENT, check=True)
        subprocess.run(["python3", "-m", "compileall", "-q", *libraries], env=ENVIRONMENT, check=True)
    marker.touch()


def mount_root(root: Path) -> None:
    """Moves this process to a private mount namespace, in which `root` has the kernel's file systems."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        raise OSError(ctypes.get_errno(), "cannot create a mount namespace")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    for source, target in ("/proc", "/proc"), ("/sys", "/sys"), ("/dev", "/dev"), (os.getcwd(), WORKING_DIRECTORY):
        mount_point = root / target.lstrip("/")
        mount_point.mkdir(exist_ok=True)
        subprocess.run(["mount", "--rbind", source, mount_point], check=True)


def describe_versions(root: Path) -> str:
    versions = dict(unquote(line).split("_")[:2] for line in (root / "packages").read_text().splitlines())
    return ", ".join(f"{name} {versions[package]}" for name, package in PACKAGES.items())
