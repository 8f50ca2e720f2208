# cmake -B build -DCMAKE_PREFIX_PATH=<where tetfem is installed> && cmake --build build && build/embed
cmake_minimum_required(VERSION 3.22)
project(embed LANGUAGES CXX)

find_package(tetfem 0.1 REQUIRED)

add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE tetfem::core)
