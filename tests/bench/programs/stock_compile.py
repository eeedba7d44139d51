"""Usage: stock_compile.py PROGRAM [FLAG...]. Prints the seconds that libbcc's compile call alone takes."""
import ctypes
import sys
import time

compile_source = ctypes.CDLL("libbcc.so.0").bpf_module_create_c_from_string
compile_source.restype = ctypes.c_void_p
with open(sys.argv[1], "rb") as source_file:
    source = source_file.read()
flags = (ctypes.c_char_p * len(sys.argv[2:]))(*map(str.encode, sys.argv[2:]))

start = time.perf_counter()
module = compile_source(source, 0, flags, len(flags), True, None)
print(time.perf_counter() - start)
sys.exit(not module)
