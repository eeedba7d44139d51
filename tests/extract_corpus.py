#!/usr/bin/python3
"""Usage: extract_corpus.py DIRECTORY

Writes the probe text of each tool of Debian's bpfcc-tools as DIRECTORY/NAME.c, and its compiler
flags as NAME.flags. Each script is run until it would compile, and so attaches nothing.
"""

import glob
import os
import runpy
import signal
import sys

import bcc

# A script that gets no further is waiting for something.
TIMEOUT_SECONDS = 20


def extract(script: str, stem: str) -> None:
    def save(_self: object, src_file: object = b"", hdr_file: object = b"", text: object = None,
             debug: int = 0, cflags: object = (), **_rest: object) -> None:
        if text:
            with open(stem + ".c", "wb") as source:
                source.write(text if isinstance(text, bytes) else str(text).encode())
            with open(stem + ".flags", "w") as flags:
                flags.writelines(flag + "\n" for flag in cflags)
        os._exit(0)

    silence = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(silence, descriptor)
    signal.alarm(TIMEOUT_SECONDS)
    bcc.BPF.__init__ = save
    sys.argv = [script]
    try:
        runpy.run_path(script, run_name="__main__")
    finally:
        os._exit(1)


def main() -> None:
    os.makedirs(sys.argv[1], exist_ok=True)
    for script in sorted(glob.glob("/usr/sbin/*-bpfcc")):
        with open(script, "rb") as opened:
            if b"python" not in opened.readline():
                continue
        if os.fork() == 0:
            extract(script, os.path.join(sys.argv[1], os.path.basename(script).removesuffix("-bpfcc")))
        os.wait()


main()
