# What an installation has besides the programs and the manual, and the Debian package.

# They are made by running the commands, which a cross build cannot.
if(NOT CMAKE_CROSSCOMPILING)
  set(completions ${CMAKE_BINARY_DIR}/share)
  add_custom_command(
    OUTPUT ${completions}/zsh/vendor-completions/_hotprobe
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/completions $<TARGET_FILE:hotprobe> ${completions}
    DEPENDS completions hotprobe ${commands})
  add_custom_target(completions ALL DEPENDS ${completions}/zsh/vendor-completions/_hotprobe)
  install(DIRECTORY ${completions}/bash-completion ${completions}/zsh DESTINATION ${CMAKE_INSTALL_DATAROOTDIR})
endif()

# Written at install time, because `cmake --install --prefix` can change the prefix.
if(HOTPROBE_PACKAGE)
  set(unit_directory /lib/systemd/system)
else()
  set(unit_directory "\${CMAKE_INSTALL_PREFIX}/lib/systemd/system")
endif()
install(CODE "
  set(bin_directory \"${bin_directory}\")
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/sysflame.service.in\" \"${CMAKE_CURRENT_BINARY_DIR}/sysflame.service\" @ONLY)
  file(INSTALL \"${CMAKE_CURRENT_BINARY_DIR}/sysflame.service\" DESTINATION \"${unit_directory}\")")

install(FILES ${CMAKE_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES ${CMAKE_SOURCE_DIR}/README.md ${CMAKE_SOURCE_DIR}/CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(HOTPROBE_PACKAGE)
  set(maintainer "The hotprobe maintainers <maintainers@hotprobe.invalid>")
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/changelog
       "hotprobe (${PROJECT_VERSION}) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- ${maintainer}  ${date}\n")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/changelog DESTINATION ${CMAKE_INSTALL_DOCDIR})
  install(CODE [[
    file(GLOB pages "$ENV{DESTDIR}/usr/share/man/*/*" "$ENV{DESTDIR}/usr/share/doc/hotprobe/changelog")
    execute_process(COMMAND gzip -9 --no-name ${pages})]])

  set(CPACK_GENERATOR DEB)
  set(CPACK_SET_DESTDIR ON)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT ${maintainer})
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "scheduler, cache and kernel-time tracers with editable BPF text")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Five tracing commands, and a runner for any BCC probe text. Their BPF programs
are compiled on the machine, against its kernel's headers, kheaders or BTF,
and cached.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION admin)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS linux-headers-generic)
  include(CPack)
endif()
