# A user of the installed tetfem::io.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(tetfem 999 QUIET)
if(tetfem_FOUND)
  message(FATAL_ERROR "This version was taken for a later one")
endif()
find_package(tetfem QUIET COMPONENTS core gui)
if(tetfem_FOUND)
  message(FATAL_ERROR "A component that does not exist was found")
endif()
find_package(tetfem 0.0 REQUIRED COMPONENTS core io) # as a program for an earlier release asks

add_executable(reader reader.cpp)
target_link_libraries(reader PRIVATE tetfem::io)
