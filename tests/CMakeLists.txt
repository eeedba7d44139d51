pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)

file(GLOB workload_sources CONFIGURE_DEPENDS workloads/*.c)
add_executable(workload ${workload_sources})
target_link_libraries(workload PRIVATE common Threads::Threads)
# For user stacks.
target_compile_options(workload PRIVATE -fno-omit-frame-pointer)

add_executable(print_declarations corpus/print_declarations.c)
target_include_directories(print_declarations PRIVATE ${CMAKE_SOURCE_DIR}/tools/compile)
target_link_libraries(print_declarations PRIVATE compile_parts)

# The target of the uprobe and USDT tests, which depend on the code that these options give.
add_executable(subject subjects/functions.c subjects/usdt.c)
target_link_libraries(subject PRIVATE Threads::Threads)
set_property(TARGET subject PROPERTY COMPILE_OPTIONS -O2 -g -fexceptions)
set_property(TARGET subject PROPERTY LINK_OPTIONS "")

function(add_unit_test target)
  add_test(NAME ${target} COMMAND ${target})
  set_tests_properties(${target} PROPERTIES LABELS unit TIMEOUT 120 ENVIRONMENT CMOCKA_MESSAGE_OUTPUT=TAP)
endfunction()

# unit/NAME.c tests common/, and unit/TOOL/NAME.c tests tools/TOOL/.
file(GLOB_RECURSE unit_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_tests})
  get_filename_component(tool ${source} DIRECTORY)
  get_filename_component(name ${source} NAME_WE)
  add_executable(unit_${name} unit/${source})
  target_include_directories(unit_${name} PRIVATE unit)
  target_link_libraries(unit_${name} PRIVATE common PkgConfig::cmocka)
  add_unit_test(unit_${name})
  if(tool)
    target_include_directories(unit_${name} PRIVATE ${CMAKE_SOURCE_DIR}/tools/${tool})
    target_link_libraries(unit_${name} PRIVATE ${tool}_parts)
  endif()
endforeach()

# fuzz/NAME.c is a libFuzzer target. Without libFuzzer it is built to replay fuzz/inputs/NAME/.
file(GLOB fuzzers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/fuzz CONFIGURE_DEPENDS fuzz/*.c)
list(REMOVE_ITEM fuzzers replay.c)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  if(HOTPROBE_SANITIZE MATCHES fuzzer)
    set(target fuzz_${name})
    add_executable(${target} fuzz/${source})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    set(target unit_replay_${name})
    add_executable(${target} fuzz/${source} fuzz/replay.c)
    target_compile_definitions(${target} PRIVATE INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs/${name}")
    add_unit_test(${target})
  endif()
  target_include_directories(${target} PRIVATE unit ${CMAKE_SOURCE_DIR}/tools)
  target_link_libraries(${target} PRIVATE hotprobe_parts sysflame_parts PkgConfig::cmocka)
endforeach()

include(suites.cmake)
