# cmake -D INPUT=FILE -D SYMBOL=NAME -D OUTPUT=FILE.c -P embed.cmake
#
# Writes a C file that holds INPUT as a string, with the files that it includes in quotes joined in.
# libbcc accepts map calls only in the main file, and one file is also what a user wants to edit.

cmake_minimum_required(VERSION 4.4)

function(expand path result)
  get_property(seen GLOBAL PROPERTY expanded_files)
  set(done "")
  if(NOT path IN_LIST seen)
    set_property(GLOBAL APPEND PROPERTY expanded_files "${path}")
    get_filename_component(directory "${path}" DIRECTORY)
    file(READ "${path}" rest)
    string(REPLACE "#pragma once\n" "" rest "${rest}")
    while(rest MATCHES "#include \"([^\"]+)\"\n")
      set(directive "${CMAKE_MATCH_0}")
      expand("${directory}/${CMAKE_MATCH_1}" included)
      string(FIND "${rest}" "${directive}" start)
      string(LENGTH "${directive}" length)
      math(EXPR end "${start} + ${length}")
      string(SUBSTRING "${rest}" 0 ${start} before)
      string(SUBSTRING "${rest}" ${end} -1 rest)
      string(APPEND done "${before}\n${included}\n")
    endwhile()
    string(APPEND done "${rest}")
  endif()
  set(${result} "${done}" PARENT_SCOPE)
endfunction()

expand("${INPUT}" text)
string(REGEX REPLACE "\n\n\n+" "\n\n" text "${text}")
# #embed takes a file, so the expanded source is written beside OUTPUT.
file(WRITE "${OUTPUT}.txt" "${text}")
file(WRITE "${OUTPUT}" "const char ${SYMBOL}[] = {\n#embed \"${OUTPUT}.txt\" suffix(,)\n0 };\n")
