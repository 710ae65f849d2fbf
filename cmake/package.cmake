include(GNUInstallDirs)
install(TARGETS kafka-preflight)
foreach(section 1 5 7)
  install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section}
          FILES_MATCHING PATTERN "*.${section}")
endforeach()
install(FILES share/completion/kafka-preflight.bash RENAME kafka-preflight
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES share/completion/_kafka-preflight DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(DIRECTORY share/schemas integrations/systemd DESTINATION ${CMAKE_INSTALL_DATADIR}/kafka-preflight)
install(FILES share/policy.example.toml LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/kafka-preflight)

set(CPACK_GENERATOR TGZ DEB RPM)
set(CPACK_PACKAGE_FILE_NAME "kafka-preflight-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Says whether an operation is safe on a Kafka or ZooKeeper node's storage")
set(CPACK_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION_SUMMARY}.")
set(CPACK_PACKAGE_VENDOR "kafka-preflight")
set(CPACK_PACKAGE_CONTACT "kafka-preflight maintainers")
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE Apache-2.0)
set(CPACK_RPM_PACKAGE_AUTOREQ OFF)
# These directories belong to other packages.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/share/man /usr/share/man/man1 /usr/share/man/man5 /usr/share/man/man7 /usr/share/zsh
    /usr/share/zsh/site-functions /usr/share/bash-completion /usr/share/bash-completion/completions)
include(CPack)
