#!/usr/bin/python3
"""Usage: guest_kernel.py KERNEL BTF_FILE

Writes the BTF of a test kernel, which it reads from the kernel's image without booting it.
"""

import glob
import io
import lzma
import re
import struct
import subprocess
import sys
import tarfile
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Magic number, version and flags. The kernel's own BTF is the only one with megabytes of types.
BTF_SIGNATURE = b"\x9f\xeb\x01\x00"
BTF_MINIMUM_TYPES_SIZE = 1 << 20
GZIP_SIGNATURE = b"\x1f\x8b\x08"
XZ_SIGNATURE = b"\xfd7zXZ\x00"


def fetch_directory(name: str) -> Path:
    return Path(subprocess.check_output([ROOT / "tests/guest/fetch", name], text=True).strip())


def extract_btf(kernel: str) -> bytes:
    image = (fetch_directory(kernel) / "image").read_bytes()
    for match in re.finditer(re.escape(BTF_SIGNATURE), image):
        header_size, types_offset, types_size, strings_offset, strings_size = struct.unpack_from(
            "<5I", image, match.end())
        if header_size < 256 and types_offset == 0 and strings_offset == types_size >= BTF_MINIMUM_TYPES_SIZE:
            return image[match.start():match.start() + header_size + strings_offset + strings_size]
    raise LookupError(f"the image of {kernel} has no BTF")


def unpack_kheaders(kernel: str, output_directory: Path) -> None:
    """Unpacks the archive that a gzipped bzImage would show as /sys/kernel/kheaders.tar.xz."""
    image = (fetch_directory(kernel) / "image").read_bytes()
    elf = zlib.decompressobj(wbits=31).decompress(image[image.index(GZIP_SIGNATURE):])
    for match in re.finditer(re.escape(XZ_SIGNATURE), elf):
        try:
            archive = lzma.LZMADecompressor().decompress(elf[match.start():])
        except lzma.LZMAError:
            continue
        tarfile.open(fileobj=io.BytesIO(archive)).extractall(output_directory)
        return
    raise LookupError(f"the image of {kernel} has no kheaders")


def find_header_trees(kernel: str) -> list[str]:
    return sorted(glob.glob(f"{fetch_directory(kernel)}/root/usr/src/linux-headers-*"))


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(extract_btf(sys.argv[1]))
