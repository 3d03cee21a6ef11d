# Copies PROGRAM to BUNDLE/bin, and every library that it links to BUNDLE/lib, except glibc's and the compiler's. Those of the
# compiler would ask for a newer glibc than all the rest, and hide the node's own from its NCCL and that one's plugins.
file(REMOVE_RECURSE ${BUNDLE})
file(COPY ${PROGRAM} DESTINATION ${BUNDLE}/bin)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${PROGRAM} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
file(COPY ${libraries} DESTINATION ${BUNDLE}/lib FOLLOW_SYMLINK_CHAIN)
message(STATUS "Bundle: ${BUNDLE}")
