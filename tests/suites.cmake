# Where each bats test runs. hotprobe-architecture(7) explains the tags.

# The other builds supply programs to the suites of this one.
if(CMAKE_CROSSCOMPILING OR HOTPROBE_SANITIZE)
  return()
endif()

set(requirements guest kheaders low-memory numa pmu)
set(sanitized_build ${CMAKE_BINARY_DIR}-sanitized)

# Adds a CTest test that runs bats on the host, or in the guest that the options after GUEST describe.
# It selects the tests that have one of the tags after SELECT (any test, without SELECT), and that
# require nothing beyond PROVIDES. Suites start in the order of COST: first the host's, which take
# turns, and then the guests from the longest down.
function(add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "" "BUILD;COST" "FILES;GUEST;LABELS;PROVIDES;SELECT")
  set(build ${CMAKE_BINARY_DIR})
  if(suite_BUILD)
    set(build ${suite_BUILD})
  endif()

  if(suite_GUEST)
    # In virtual time a guest can wait, so it takes only the CPU time that the host's suite leaves.
    set(launcher guest/run ${suite_GUEST} --low-priority --build ${build} --timeout 40m)
    if(NOT suite_GUEST STREQUAL arm64)
      list(APPEND launcher --host-compiler)
    endif()
    list(APPEND launcher --)
    list(APPEND suite_PROVIDES guest)
  else()
    set(launcher HOTPROBE_BUILD=${build})
    set(lock host)
  endif()

  set(exclusions ${requirements})
  list(REMOVE_ITEM exclusions ${suite_PROVIDES})
  list(TRANSFORM exclusions PREPEND !requires:)
  list(JOIN exclusions , exclusions)
  set(filters ${suite_SELECT})
  list(TRANSFORM filters APPEND ,${exclusions})
  if(NOT filters)
    set(filters ${exclusions})
  endif()
  list(TRANSFORM filters PREPEND "--filter-tags;")
  if(NOT suite_FILES)
    file(GLOB suite_FILES RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS live/*.bats)
    set_property(GLOBAL APPEND PROPERTY live_filters ${filters})
  endif()

  add_test(NAME ${name} COMMAND env ${launcher} ./run-bats ${filters} ${suite_FILES}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    COST ${suite_COST} LABELS "${suite_LABELS}" RESOURCE_LOCK "${lock}" TIMEOUT 2500)
endfunction()

add_suite(live COST 900 LABELS quick)
add_suite(live-sanitized COST 900 BUILD ${sanitized_build})
add_suite(endurance COST 900 FILES native/endurance.bats)
add_suite(scale COST 900 FILES native/scale.bats)
add_suite(readers COST 900 FILES native/readers.bats)
add_suite(binaries COST 800 FILES native/binaries.bats)
add_suite(cache COST 800 FILES native/cache.bats)
add_suite(flame COST 800 FILES native/flame.bats)
add_suite(installation COST 800 FILES native/installation.bats)
add_suite(compiler-input COST 800 FILES native/compiler_input.bats)
add_suite(text COST 800 FILES native/text.bats)

add_suite(guest-6.1 COST 560 GUEST 6.1 BUILD ${sanitized_build}
          SELECT requires:guest varies:kprobes varies:kernel varies:scheduler)
add_suite(guest-6.12 COST 150 GUEST 6.12 SELECT varies:scheduler)
add_suite(guest-sid COST 300 GUEST sid SELECT varies:kernel varies:scheduler)
add_suite(guest-bare COST 300 GUEST bare PROVIDES kheaders
          SELECT varies:kernel varies:scheduler requires:kheaders)
add_suite(guest-6.1-rt COST 150 GUEST 6.1-rt SELECT varies:scheduler)
add_suite(guest-arm64 COST 450 GUEST arm64 BUILD ${CMAKE_BINARY_DIR}-arm64 PROVIDES pmu
          SELECT varies:architecture requires:pmu)
add_suite(guest-numa COST 100 GUEST 6.12 --cpus 16,sockets=2,cores=4,threads=2 --nodes 2 PROVIDES numa
          SELECT requires:numa)
add_suite(guest-low-memory COST 150 GUEST 6.1 --memory 512M PROVIDES low-memory SELECT requires:low-memory)
add_suite(mutants COST 90 GUEST 6.12 FILES mutants.bats)

# The BPF programs of BCC's own tools.
add_test(NAME corpus-extraction COMMAND ./with-tracefs ./extract_corpus.py ${CMAKE_BINARY_DIR}/corpus
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(corpus-extraction PROPERTIES FIXTURES_SETUP corpus COST 1000 RESOURCE_LOCK host TIMEOUT 600)
add_suite(corpus-compiled COST 800 FILES corpus/compiled.bats)
add_suite(corpus-constants COST 800 FILES corpus/constants.bats)
add_suite(corpus-guest COST 100 GUEST 6.12 FILES corpus/run.bats)
set_tests_properties(corpus-compiled corpus-guest PROPERTIES FIXTURES_REQUIRED corpus)

get_property(live_filters GLOBAL PROPERTY live_filters)
list(JOIN live_filters " " live_filters)
add_suite(tags COST 5 FILES tags.bats LABELS quick)
list(JOIN requirements " " requirements)
set_tests_properties(tags PROPERTIES ENVIRONMENT "LIVE_FILTERS=${live_filters};REQUIREMENTS=${requirements}")
