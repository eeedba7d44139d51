cmake_minimum_required(VERSION 4.4)
project(hotprobe VERSION 0.1.0 LANGUAGES C)

if(NOT (CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
   AND NOT (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR
    "hotprobe requires GCC 16 or later (or Clang 22 or later, for the fuzzers and linters), but "
    "${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. "
    "Set CC and configure with --fresh, or build with ./dev, which installs GCC 16.")
endif()

option(HOTPROBE_TESTS "Build the tests and their workloads" OFF)
option(HOTPROBE_WERROR "Treat warnings as errors" OFF)
option(HOTPROBE_PACKAGE "Lay the installation out for a Debian package" OFF)
set(HOTPROBE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Programs find each other and their data by relative paths, so an installation can be moved. The
# build directory has the same layout.
include(GNUInstallDirs)
function(get_prefix_relative_path result path)
  cmake_path(IS_PREFIX CMAKE_INSTALL_PREFIX "${path}" NORMALIZE is_inside_prefix)
  if(NOT is_inside_prefix)
    message(FATAL_ERROR "${path} must be inside CMAKE_INSTALL_PREFIX (${CMAKE_INSTALL_PREFIX}).")
  endif()
  file(RELATIVE_PATH ${result} "${CMAKE_INSTALL_PREFIX}" "${path}")
  return(PROPAGATE ${result})
endfunction()
get_prefix_relative_path(bin_directory "${CMAKE_INSTALL_FULL_BINDIR}")
get_prefix_relative_path(libexec_directory "${CMAKE_INSTALL_FULL_LIBEXECDIR}/hotprobe")
get_prefix_relative_path(data_directory "${CMAKE_INSTALL_FULL_DATADIR}/hotprobe")
file(RELATIVE_PATH bin_to_libexec /${bin_directory} /${libexec_directory})
file(RELATIVE_PATH bin_to_data /${bin_directory} /${data_directory})
file(RELATIVE_PATH libexec_to_data /${libexec_directory} /${data_directory})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${bin_directory})

add_compile_definitions(
  _GNU_SOURCE HOTPROBE_VERSION="${PROJECT_VERSION}" HOTPROBE_BIN_TO_LIBEXEC="${bin_to_libexec}"
  HOTPROBE_BIN_TO_DATA="${bin_to_data}" HOTPROBE_LIBEXEC_TO_DATA="${libexec_to_data}")
add_compile_options(
  -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes
  -Wmissing-prototypes -Wimplicit-fallthrough -Wdouble-promotion -Wredundant-decls -Wpointer-arith
  # Callbacks share a signature, and tables leave their last columns out.
  -Wno-unused-parameter -Wno-missing-field-initializers
  -UNDEBUG -ffunction-sections -fdata-sections $<$<BOOL:${HOTPROBE_WERROR}>:-Werror>)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  add_compile_options(
    -Wduplicated-branches -Wduplicated-cond -Wlogical-op -Wshift-overflow=2 -Wtrampolines
    -Wflex-array-member-not-at-end -Wformat-signedness
    # Map keys are hashed as bytes, and bpf() rejects a union bpf_attr with nonzero unused bytes.
    -fzero-init-padding-bits=all)
endif()
add_link_options(LINKER:--as-needed LINKER:--gc-sections)

if(HOTPROBE_SANITIZE)
  add_compile_options(-fsanitize=${HOTPROBE_SANITIZE} -fno-sanitize-recover=all)
  # Static, because the system's shared runtimes belong to an older GCC.
  add_link_options(-fsanitize=${HOTPROBE_SANITIZE}
                   "$<$<C_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(bcc REQUIRED IMPORTED_TARGET libbcc)
pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
# uthash is header-only, and has neither a .pc file nor a CMake package.
find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)
add_library(uthash::uthash INTERFACE IMPORTED)
target_include_directories(uthash::uthash INTERFACE ${UTHASH_INCLUDE_DIR})

file(GLOB shared_program_text CONFIGURE_DEPENDS programs/*.h programs/include/*.h)

# Gives the target a string, `symbol`, that holds the text of `input`.
function(embed target input symbol)
  set(output ${CMAKE_BINARY_DIR}/embedded/${symbol}.c)
  cmake_path(ABSOLUTE_PATH input BASE_DIRECTORY ${CMAKE_SOURCE_DIR})
  add_custom_command(
    OUTPUT ${output} ${output}.txt
    COMMAND ${CMAKE_COMMAND} -D INPUT=${input} -D SYMBOL=${symbol}
            -D OUTPUT=${output} -P ${CMAKE_SOURCE_DIR}/programs/embed.cmake
    DEPENDS ${input} ${shared_program_text} programs/embed.cmake)
  target_sources(${target} PRIVATE ${output})
  # #embed yields UTF-8 bytes as ints above CHAR_MAX.
  set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-conversion)
endfunction()

# The headers that BPF programs share with user space.
add_library(program_headers INTERFACE)
target_include_directories(program_headers INTERFACE programs)

# All layers, for tools and tests.
add_library(common INTERFACE)

# Usage: add_layer(NAME DEPENDENCY...). common/NAME/ becomes the library common::NAME.
# Its include directory holds only a symlink to common/NAME/, so "NAME/x.h" resolves only in targets
# that link to the layer. A dependency must be declared first, which rules out cycles.
function(add_layer name)
  foreach(dependency IN LISTS ARGN)
    if(dependency MATCHES "^common::" AND NOT TARGET ${dependency})
      message(FATAL_ERROR "Layer ${name} links to ${dependency}, which is not a lower layer.")
    endif()
  endforeach()
  set(include_directory ${CMAKE_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_directory})
  file(CREATE_LINK ${CMAKE_SOURCE_DIR}/common/${name} ${include_directory}/${name} SYMBOLIC)
  file(GLOB sources CONFIGURE_DEPENDS common/${name}/*.c)
  add_library(common_${name} STATIC ${sources})
  add_library(common::${name} ALIAS common_${name})
  target_include_directories(common_${name} PUBLIC ${include_directory})
  target_link_libraries(common_${name} PUBLIC ${ARGN})
  target_link_libraries(common INTERFACE common::${name})
endfunction()

add_layer(base PkgConfig::xxhash uthash::uthash m)
add_layer(system common::base PkgConfig::elf PkgConfig::zlib Threads::Threads ${CMAKE_DL_LIBS})
add_layer(compile common::system)
add_layer(probe common::compile program_headers PkgConfig::bpf)
add_layer(binary common::system program_headers)
add_layer(attach common::binary common::probe)
add_layer(sched common::base program_headers)
add_layer(report common::base program_headers PkgConfig::zlib)
add_layer(command common::attach common::report)
embed(common_attach programs/call_filter.c call_filter_program)
embed(common_report common/report/flame.js flame_script)

# tools/NAME/ becomes a program. All but its main.c is a library, for the unit tests.
function(add_tool name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS tools/${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name}_parts STATIC ${sources})
  target_link_libraries(${name}_parts PUBLIC common ${ARGN})
  add_executable(${name} tools/${name}/main.c)
  target_link_libraries(${name} PRIVATE ${name}_parts)
endfunction()

add_tool(compile PkgConfig::bcc PkgConfig::archive)
set_target_properties(compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${libexec_directory})
install(TARGETS compile DESTINATION ${libexec_directory})

# The constants that the helper supplies to a program that has BTF but no headers.
set(abi_constants ${CMAKE_BINARY_DIR}/embedded/abi_constants.h)
add_custom_command(
  OUTPUT ${abi_constants} DEPFILE ${abi_constants}.d DEPENDS programs/headers/abi_constants.cmake
  COMMAND ${CMAKE_COMMAND} -D COMPILER=${CMAKE_C_COMPILER} -D SYSROOT=${CMAKE_SYSROOT}
          -D OUTPUT=${abi_constants} -P ${CMAKE_SOURCE_DIR}/programs/headers/abi_constants.cmake)
embed(compile_parts ${abi_constants} abi_constants)
embed(compile_parts programs/headers/definitions.h internal_definitions)

set(registry common/command/registry.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${registry})
file(STRINGS ${registry} commands REGEX "^COMMAND")
list(TRANSFORM commands REPLACE "^COMMAND\\(([a-z]+),.*" "\\1")
foreach(name ${commands})
  add_tool(${name})
  embed(${name} programs/${name}.c ${name}_program)
  add_dependencies(${name} compile)
  install(TARGETS ${name} DESTINATION ${bin_directory})
endforeach()

add_tool(hotprobe)
embed(hotprobe_parts programs/run.c run_prologue)
embed(hotprobe_parts programs/kernel_pid.c kernel_pid_program)
embed(hotprobe_parts programs/returns.c returns_program)
embed(hotprobe_parts programs/usdt.c usdt_prologue)
embed(hotprobe_parts programs/doctor.c doctor_program)
add_dependencies(hotprobe compile)
install(TARGETS hotprobe DESTINATION ${bin_directory})

# The tree that libbcc is given where the kernel has no headers.
set(small_tree ${CMAKE_BINARY_DIR}/${data_directory}/headers)
configure_file(programs/headers/kconfig.h ${small_tree}/include/linux/kconfig.h COPYONLY)
foreach(header linux/types.h linux/bpf_common.h linux/version.h linux/log2.h uapi/linux/bpf.h
        uapi/linux/if_ether.h uapi/linux/if_packet.h asm/page.h)
  file(CONFIGURE OUTPUT ${small_tree}/include/${header} CONTENT "/* See linux/kconfig.h. */\n")
endforeach()
set(redirection ${CMAKE_BINARY_DIR}/${data_directory}/kernel-bpf)
configure_file(programs/headers/bpf.h ${redirection}/uapi/linux/bpf.h COPYONLY)
install(DIRECTORY ${small_tree} ${redirection} DESTINATION ${data_directory})

# --source and --program read the programs, so the build directory has them too.
file(CREATE_LINK ${CMAKE_SOURCE_DIR}/programs ${CMAKE_BINARY_DIR}/${data_directory}/programs SYMBOLIC)
install(DIRECTORY programs/ DESTINATION ${data_directory}/programs
        FILES_MATCHING PATTERN *.c PATTERN *.h PATTERN headers EXCLUDE)

add_subdirectory(man)
add_subdirectory(tools/package)
if(HOTPROBE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
