# Installs the libraries, their headers and CMake package, fem_solve, the examples and the manual. The prefix can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

if(TETFEM_QUICK)
  install(CODE [[message(FATAL_ERROR "scripts/run built for this CPU alone. First run: cmake -B build && cmake --build build")]]
          ALL_COMPONENTS)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tetfem)

function(install_library name)
  set_target_properties(tetfem_${name} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                                                  SOVERSION ${PROJECT_VERSION_MAJOR})
  set_property(TARGET tetfem_${name} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS tetfem_${name} EXPORT tetfem INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

install_library(core)
install(DIRECTORY include/tetfem TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(TETFEM_IO)
  install_library(io)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET fem_solve APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries})
  install(TARGETS fem_solve)
  if(TARGET fem_solve_mpi)
    set_property(TARGET fem_solve_mpi APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries})
    install(TARGETS fem_solve_mpi COMPONENT mpi)
  endif()
endif()

# Laid out as in the source, so that the manual's links and commands work.
install(DIRECTORY data docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/tetfem
        REGEX "(/__pycache__|/build|_result\\.vtu|_history\\.csv)$" EXCLUDE)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/tetfem)

install(EXPORT tetfem NAMESPACE tetfem:: FILE tetfemTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tetfemConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tetfemConfig.cmake ${PROJECT_BINARY_DIR}/tetfemConfigVersion.cmake DESTINATION ${package_folder})
