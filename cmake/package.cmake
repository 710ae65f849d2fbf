include(GNUInstallDirs)
install(TARGETS kafka-preflight)
foreach(section 1 5 7)
  install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section}
          FILES_MATCHING PATTERN "*.${section}")
endforeach()
install(FILES share/completion/kafka-preflight.bash RENAME kafka-preflight
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES share/completion/_kafka-preflight DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(DIRECTORY share/schemas integrations/systemd integrations/prometheus
        DESTINATION ${CMAKE_INSTALL_DATADIR}/kafka-preflight)
# Not CMAKE_INSTALL_LIBDIR: systemd does not look in lib64.
install(DIRECTORY integrations/systemd/ DESTINATION lib/systemd/system
        FILES_MATCHING PATTERN "*.service" PATTERN "*.timer")
install(FILES share/policy.example.toml LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/kafka-preflight)
# Laid out as in the source, so that the links between the pages hold.
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY share/schemas DESTINATION ${CMAKE_INSTALL_DOCDIR}/share)
install(FILES share/policy.example.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/share)
install(DIRECTORY integrations/systemd integrations/prometheus integrations/kubernetes
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/integrations)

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
# CPack would name the machine that builds.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RPM_PACKAGE_LICENSE Apache-2.0)
set(CPACK_RPM_PACKAGE_AUTOREQ OFF)
# These directories belong to other packages.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/share/man /usr/share/man/man1 /usr/share/man/man5 /usr/share/man/man7 /usr/share/zsh
    /usr/share/zsh/site-functions /usr/share/bash-completion /usr/share/bash-completion/completions
    /usr/lib/systemd /usr/lib/systemd/system)
include(CPack)
