# A project that takes tetfem in with add_subdirectory, and fails if that changes anything of its own.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES CXX)
enable_testing()

function(list_settings result)
  foreach(name BUILD_TYPE C_FLAGS CXX_FLAGS CXX_STANDARD CXX_EXTENSIONS EXE_LINKER_FLAGS EXPORT_COMPILE_COMMANDS
               INSTALL_RPATH MODULE_PATH POSITION_INDEPENDENT_CODE ARCHIVE_OUTPUT_DIRECTORY LIBRARY_OUTPUT_DIRECTORY
               RUNTIME_OUTPUT_DIRECTORY)
    string(APPEND settings "CMAKE_${name}=${CMAKE_${name}}\n")
  endforeach()
  foreach(name COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
    get_directory_property(value ${name})
    string(APPEND settings "${name}=${value}\n")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

set(tetfem_source ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
list_settings(before)
add_subdirectory(${tetfem_source} tetfem)
list_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "tetfem changed\n${before}into\n${after}")
endif()

add_executable(embed ${tetfem_source}/examples/embed/embed.cpp)
target_link_libraries(embed PRIVATE tetfem::core)
if(TETFEM_IO)
  add_executable(reader ../consumer/reader.cpp)
  target_link_libraries(reader PRIVATE tetfem::io)
endif()
set_target_properties(embed PROPERTIES EXPORT_COMPILE_COMMANDS ON)
