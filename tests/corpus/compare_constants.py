#!/usr/bin/python3
"""Usage: compare_constants.py KERNEL PRINT_DECLARATIONS

Compares each macro and inline function that hotprobe supplies in place of a test kernel's headers
with the one in those headers. GCC evaluates both. Prints a line for each expression, "same",
"different" or "unknown" (to these headers), and writes its work files to the current directory.
"""

import re
import subprocess
import sys
from pathlib import Path

import guest_kernel
from guest_kernel import ROOT

HEADERS = """linux/blk-mq.h linux/blkdev.h linux/fs.h linux/futex.h linux/icmp.h linux/icmpv6.h linux/if_arp.h
    linux/log2.h linux/magic.h linux/mman.h linux/module.h linux/netfilter.h linux/pkt_cls.h linux/scatterlist.h
    linux/sched.h linux/security.h linux/un.h linux/unistd.h linux/version.h net/tcp.h uapi/linux/mount.h""".split()

INTEGERS = ["0", "1", "63", "0x1234", "0x12345678"]
FILE_MODES = [f"0{file_type:o}0644" for file_type in range(16)]
ERROR_POINTERS = [f"(void *){value}L" for value in (0, -1, -4095, -4096, 4096)]
SOCKETS = ["(struct sock *)4096"]
# The argument lists of each function-like definition, by a regular expression for its name.
ARGUMENTS = {
    "BIT|BIT_ULL": ["0", "31", "63"],
    "DIV_ROUND_UP|div_u64|div64_u64|min|max|MKDEV": ["0, 3", "9, 3", "10, 3", "3, 10"],
    "min_t|max_t": ["u8, 257, 2", "int, -1, 1", "u32, -1, 1"],
    r"be\d\d_to_cpu|cpu_to_be\d\d|(__constant_)?(hton|ntoh)[sl]|MAJOR|MINOR|(un)?likely": INTEGERS,
    "roundup_pow_of_two": INTEGERS[1:],
    "IS_ERR|IS_ERR_VALUE|PTR_ERR": ERROR_POINTERS,
    "S_IS[A-Z]+": FILE_MODES,
    "KERNEL_VERSION": ["5, 10, 0", "6, 12, 255"],
    "ARRAY_SIZE": ["((struct task_struct *)0)->comm"],
    "offsetof": ["struct list_head, prev"],
    "container_of": ["(struct list_head **)4096, struct list_head, prev"],
    "folio_page": ["(struct folio *)4096, 0", "(struct folio *)4096, 3"],
    "inet_sk|inet_csk|tcp_sk": SOCKETS,
    r"sg_\w+": [f"&(struct scatterlist){{ .page_link = {4096 + flags} }}" for flags in range(4)],
    r"skb_\w+": [f"&(struct sk_buff){{ .queue_mapping = {index} }}" for index in range(3)],
}
# In some kernels they return another nonzero value for true.
PREDICATES = re.compile(r"sg_is_\w+")
# They have no value to compare: attributes, and the helpers of other definitions.
IGNORED = re.compile(r"HOTPROBE_\w+|__aligned_u64|__always_inline|__packed|__user")
DEFINITION = re.compile(r"^(?:#define (\w+)(\(?)(.*)|static inline [^(]*?(\w+)\()", re.MULTILINE)


def parse_definitions(source: str) -> dict[str, list[str]]:
    """Returns, by name, the expressions that exercise each definition."""
    expressions = {}
    for macro, parenthesis, body, function in DEFINITION.findall(source):
        name = macro or function
        if IGNORED.fullmatch(name):
            continue
        if function or parenthesis:
            argument_lists = [lists for pattern, lists in ARGUMENTS.items() if re.fullmatch(pattern, name)]
            if not argument_lists:
                raise LookupError(f"ARGUMENTS has no entry for {name}")
            conversion = "!!" if PREDICATES.fullmatch(name) else ""
            expressions[name] = [f"{conversion}{name}({arguments})" for arguments in argument_lists[0]]
        elif "." in body:
            # The text that an alias of a member expands to is the same in every layout.
            expressions[name] = [f"EXPANSION({name})"]
        else:
            expressions[name] = [name]
    return expressions


def evaluate_expressions(compiler: list[str], prefix: str, expressions: list[str], stem: str) -> list[str]:
    source = prefix + '\n#define STRING(x) #x\n#define EXPANSION(x) STRING(x)\nvoid evaluate(void) {\n'
    for index, expression in enumerate(expressions):
        # The second operand tells a negative value from a large unsigned one.
        operands = (expression if expression.startswith("EXPANSION(") else
                    f'"%0 %1" :: "n"((long long)({expression})), "n"((int)(({expression}) > 0))')
        source += f'asm volatile("#value {index} " {operands});\n'
    Path(stem + ".c").write_text(source + "}\n")
    assembly = subprocess.check_output([*compiler, "-O2", "-S", "-o-", stem + ".c"], text=True)
    values = dict(re.findall(r"#value (\d+) (.*)", assembly))
    return [values[str(index)] for index in range(len(expressions))]


def main() -> None:
    kernel, print_declarations = sys.argv[1:]
    architecture, compiler, sysroot = "x86", "gcc", ""
    if kernel == "arm64":
        architecture, sysroot = "arm64", guest_kernel.fetch_directory("arm64-root")
        compiler = f"{guest_kernel.fetch_directory('arm64-gcc')}/usr/bin/aarch64-linux-gnu-gcc-16"
    plain_compiler = [compiler, "-std=gnu11", "-fms-extensions", "-nostdinc", "-w"]

    # bare has no BTF, so it gets another kernel's, and what is derived from that is not compared.
    has_btf = kernel != "bare"
    Path("btf").write_bytes(guest_kernel.extract_btf(kernel if has_btf else "6.1"))
    if not has_btf:
        guest_kernel.unpack_kheaders(kernel, Path("kheaders"))
    trees = guest_kernel.find_header_trees(kernel) or ["kheaders"]
    builtin_headers = subprocess.check_output([compiler, "-print-file-name=include"], text=True).strip()
    kernel_compiler = [
        *plain_compiler, "-D__KERNEL__", '-DKBUILD_MODNAME="test"', "-DCC_USING_FENTRY",
        "-DKASAN_SHADOW_SCALE_SHIFT=3", "-idirafter", builtin_headers, "-include", "linux/kconfig.h",
        "-include", "linux/compiler_types.h",
        *(f"-I{tree}/{base}/{subdirectory}" for subdirectory in ("", "generated", "uapi", "generated/uapi")
          for base in (f"arch/{architecture}/include", "include") for tree in trees)]
    includes = "".join(f"#include <{header}>\n" for header in HEADERS)
    preprocessed = subprocess.check_output([*kernel_compiler, "-E", "-dD", "-P", "-xc", "-"], input=includes, text=True)
    kernel_macros = set(re.findall(r"^#define (\w+)", preprocessed, re.MULTILINE))
    kernel_names = kernel_macros | set(re.findall(r"\w+", re.sub(r"^#.*", "", preprocessed, flags=re.MULTILINE)))

    # The helper is built for this machine, so the ABI constants of the kernel's architecture go first.
    subprocess.check_call(["cmake", f"-DCOMPILER={compiler}", f"-DSYSROOT={sysroot}", f"-DOUTPUT={Path.cwd()}/abi.h",
                           "-P", ROOT / "programs/headers/abi_constants.cmake"])
    abi_constants = Path("abi.h").read_text()
    base_header = ROOT / "programs/headers/kconfig.h"
    base_macros = subprocess.check_output([*plain_compiler, "-E", "-dD", base_header], text=True)
    fixed = parse_definitions(abi_constants + (ROOT / "programs/headers/definitions.h").read_text() +
                              base_macros[base_macros.rindex('"<command-line>"'):])

    def declare_names(mentions: list[str]) -> str:
        return subprocess.check_output([print_declarations, "btf"], input="{ " + ";".join(mentions) + " }", text=True)

    options = set(re.findall(r'"(CONFIG_\w+)"', (ROOT / "tools/compile/derived_constants.c").read_text()))
    derived = parse_definitions(declare_names([name for name in kernel_macros | options
                                               if name.lstrip("_").isupper() and name not in fixed]))
    supplied = {**derived, **fixed} if has_btf else fixed
    expressions = [expression for name in sorted(supplied) if name in kernel_names for expression in supplied[name]]
    mentions = [expression.replace("EXPANSION(", "(.") for expression in expressions]
    Path("declarations.h").write_text(abi_constants + declare_names(mentions))

    actual = evaluate_expressions([*plain_compiler, '-DHOTPROBE_KERNEL_TYPES="declarations.h"', "-I.", "-DPAGE_SHIFT=12"],
                                  f'#include "{base_header}"', expressions, "supplied")
    expected = evaluate_expressions(kernel_compiler, includes, expressions, "kernel")
    for expression, actual_value, expected_value in zip(expressions, actual, expected):
        print("same" if actual_value == expected_value else "different", expression, actual_value, expected_value)
    for name in sorted(supplied.keys() - kernel_names):
        print("different" if name.startswith("CONFIG_") else "unknown", name)
    for name in sorted(options & kernel_macros - derived.keys()) if has_btf else []:
        print("different", name, "is set, but not supplied")


main()
