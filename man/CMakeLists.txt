find_program(lowdown lowdown)
if(NOT lowdown)
  message(WARNING "lowdown is missing, so there will be no man pages. They are in man/ as Markdown.")
  return()
endif()

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.md)
string(TIMESTAMP today %Y-%m-%d UTC)
foreach(source ${sources})
  string(REGEX MATCH "^(.*)\\.([0-9])\\.md$" matched ${source})
  set(page ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
  string(TOUPPER ${CMAKE_MATCH_1} title)
  add_custom_command(
    OUTPUT ${page}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/convert ${lowdown} ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${page}
            -M title=${title} -M section=${CMAKE_MATCH_2} -M date=${today} -M source=hotprobe-${PROJECT_VERSION}
    DEPENDS ${source} convert)
  list(APPEND pages ${page})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${CMAKE_MATCH_2})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
