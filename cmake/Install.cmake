# What `cmake --install` puts beside the program. scripts/package.sh adds the libraries.
include(GNUInstallDirs)
add_custom_command(TARGET assay POST_BUILD
  COMMAND assay list manual > ${PROJECT_BINARY_DIR}/assay.1
  COMMAND assay list completions bash > ${PROJECT_BINARY_DIR}/assay.bash
  COMMAND assay list completions zsh > ${PROJECT_BINARY_DIR}/assay.zsh)
install(TARGETS assay)
install(FILES ${PROJECT_BINARY_DIR}/assay.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/assay.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME assay)
install(FILES ${PROJECT_BINARY_DIR}/assay.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _assay)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/profiles DESTINATION ${CMAKE_INSTALL_DATADIR}/assay)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/deploy DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/README.zh.md ${PROJECT_SOURCE_DIR}/LICENSE
              ${PROJECT_SOURCE_DIR}/NOTICE DESTINATION ${CMAKE_INSTALL_DOCDIR})
