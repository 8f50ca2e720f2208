# cmake -B build -DCMAKE_PREFIX_PATH=<where tetfem is installed> && cmake --build build && build/indent
cmake_minimum_required(VERSION 3.22)
project(indent LANGUAGES C)

find_package(tetfem 0.1 REQUIRED)

add_executable(indent indent.c)
target_link_libraries(indent PRIVATE tetfem::core)
