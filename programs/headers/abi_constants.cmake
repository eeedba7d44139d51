# cmake -D COMPILER=CC [-D SYSROOT=DIRECTORY] -D OUTPUT=FILE.h -P abi_constants.cmake
#
# Writes a #define for each integer constant of the user-space ABI that the table below selects.
# The ABI fixes their values, so those of the build machine's headers hold for every kernel.
# OUTPUT.d lists the headers that were read, and OUTPUT.c is a work file.

cmake_minimum_required(VERSION 4.4)

# Counts and sets of known flags grow with the kernel, and some values depend on its configuration.
set(excluded_names "MAX|MASK|_ALL$|_LAST|_NUM$|_COUNT$|_FLAGS$|^(__NR_syscalls|SIGSTKSZ|MAP_UNINITIALIZED)$")
# These are defined only outside the kernel.
string(APPEND excluded_names "|^(AF_FILE|NF_VERDICT_BITS|SO_(RCV|SND)TIMEO|SO_TIMESTAMP(ING|NS)?)$")

set(definitions "")
set(dependencies "")

function(preprocess result source)
  file(WRITE "${OUTPUT}.c" "${source}")
  if(SYSROOT)
    list(APPEND ARGN "--sysroot=${SYSROOT}")
  endif()
  execute_process(COMMAND "${COMPILER}" -E -D_GNU_SOURCE ${ARGN} "${OUTPUT}.c"
                  OUTPUT_VARIABLE ${result} COMMAND_ERROR_IS_FATAL ANY)
  return(PROPAGATE ${result})
endfunction()

# Adds the macros of `header` that match `pattern`, but not `excluded_names`, and those in ARGN.
function(add_constants header pattern)
  preprocess(macros "#include <${header}>\n" -dM -MD -MQ "${OUTPUT}" -MF "${OUTPUT}.d")
  file(READ "${OUTPUT}.d" rule)
  string(APPEND dependencies "${rule}")

  string(REGEX MATCHALL "#define (${pattern})[A-Za-z0-9_]* " names "${macros}")
  list(TRANSFORM names REPLACE "#define | " "")
  list(FILTER names EXCLUDE REGEX "${excluded_names}")
  list(APPEND names ${ARGN})
  list(SORT names)
  list(TRANSFORM names REPLACE "(.+)" "@ \"\\1\" \\1 @\n")
  string(JOIN "" uses ${names})

  # An expansion that has an identifier is an enumerator, which BTF has, or depends on a type.
  preprocess(expansions "#include <${header}>\n${uses}" -P)
  string(REGEX MATCHALL "@ \"[A-Za-z0-9_]+\"([-+*|&~<>() \n]|[0-9][0-9A-Fa-fxULul]*)+@" lines "${expansions}")
  if(NOT lines)
    message(FATAL_ERROR "<${header}> defines no integer constant that matches ${pattern}.")
  endif()
  list(TRANSFORM lines REPLACE "[ \n]+" " ")
  list(TRANSFORM lines REPLACE "@ \"(.+)\" (.+) @" "#define \\1 \\2\n")
  string(JOIN "" definitions "${definitions}" ${lines})
  return(PROPAGATE definitions dependencies)
endfunction()

add_constants(asm/signal.h "SIG[A-Z]|SA_|SIG_")
add_constants(asm/socket.h "SO_|SOL_")
add_constants(asm/unistd.h "__NR_")
add_constants(linux/capability.h "CAP_")
add_constants(linux/errno.h "E[A-Z0-9]")
add_constants(linux/fcntl.h "O_|F_|FD_CLOEXEC|AT_|LOCK_")
add_constants(linux/fs.h "SEEK_|RENAME_")
add_constants(linux/futex.h "FUTEX_" FUTEX_TID_MASK)
add_constants(linux/icmp.h "ICMP_")
add_constants(linux/icmpv6.h "ICMPV6_")
add_constants(linux/if.h "IFNAMSIZ")
add_constants(linux/if_arp.h "ARPHRD_|ARPOP_")
add_constants(linux/if_ether.h "ETH_")
add_constants(linux/if_packet.h "PACKET_")
add_constants(linux/in6.h "IPPROTO_|IPV6_")
add_constants(linux/limits.h "PIPE_BUF" NAME_MAX PATH_MAX XATTR_NAME_MAX)
add_constants(linux/magic.h "[A-Z][A-Z0-9_]+_MAGIC")
add_constants(linux/mman.h "PROT_|MAP_[A-GL-Z]|MAP_HUGETLB|MADV_|MREMAP_")
add_constants(linux/mount.h "MS_")
add_constants(linux/netfilter.h "NF_")
add_constants(linux/pkt_cls.h "TC_ACT_")
add_constants(linux/sched.h "CLONE_[A-Z]|SCHED_")
add_constants(linux/stat.h "S_I")
add_constants(linux/tcp.h "TCP_")
add_constants(linux/time.h "CLOCK_")
add_constants(linux/un.h "UNIX_PATH" UNIX_PATH_MAX)
add_constants(sys/socket.h "AF_|SOL_[A-RT-Z]")

file(WRITE "${OUTPUT}" "${definitions}")
file(WRITE "${OUTPUT}.d" "${dependencies}")
