include(GNUInstallDirs)

# What --version reports. Git's log of HEAD changes with each commit, which makes CMake run again.
execute_process(COMMAND git rev-parse --path-format=absolute --git-path logs/HEAD --short HEAD
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE git_answer ERROR_QUIET)
set(commit unknown)
if(EXISTS ${PROJECT_SOURCE_DIR}/.git AND git_answer MATCHES "^([^\n]+)\n([0-9a-f]+)\n$")
    set(commit ${CMAKE_MATCH_2})
    if(EXISTS ${CMAKE_MATCH_1})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_MATCH_1})
    endif()
endif()
set(cuda_version none)
if(have_cuda)
    list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
    set(cuda_version "${CUDAToolkit_VERSION}, for architectures ${architectures}")
endif()
set_source_files_properties(src/cli/manual.c PROPERTIES COMPILE_DEFINITIONS
    "TS_COMMIT=\"${commit}\";TS_CUDA_VERSION=\"${cuda_version}\";TS_HDF5_VERSION=\"${HDF5_VERSION}\"")

# Libraries from outside the system's folders, such as CUDA's or conda-forge's, are found where they were at the build.
set_target_properties(tessera PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tessera)

# The program writes its own man page and completion.
function(tessera_install_printed option name folder)
    set(file ${PROJECT_BINARY_DIR}/printed/${name})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/printed)
    install(CODE "execute_process(COMMAND [[$<TARGET_FILE:tessera>]] ${option} OUTPUT_FILE [[${file}]]
        COMMAND_ERROR_IS_FATAL ANY)")
    install(FILES ${file} DESTINATION ${folder})
endfunction()
tessera_install_printed(--man tessera.1 ${CMAKE_INSTALL_MANDIR}/man1)
tessera_install_printed(--completion tessera ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# By ending, so that the results of examples that were run in the checkout stay behind.
install(DIRECTORY inputs DESTINATION ${CMAKE_INSTALL_DATADIR}/tessera
    FILES_MATCHING REGEX "\\.(namd|tcl|colvars|str|prm|txt|gz|md)$")
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md LICENSE CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The manual links to the examples' page, as it lies in a checkout.
install(FILES inputs/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/inputs)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Molecular dynamics on GPUs and CPUs, from NAMD decks")
set(CPACK_PACKAGE_CONTACT "The tessera project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see the libraries that are opened when first needed, nor Open MPI's programs.
string(REPLACE ".so." "" netcdf_package ${netcdf_name})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0, ${netcdf_package}, openmpi-bin")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libxtb6)
include(CPack)
