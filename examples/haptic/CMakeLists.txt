# cmake -B build -DCMAKE_PREFIX_PATH=<where tetfem is installed> && cmake --build build && build/haptic
cmake_minimum_required(VERSION 3.22)
project(haptic LANGUAGES CXX)

find_package(tetfem 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(haptic haptic.cpp)
target_link_libraries(haptic PRIVATE tetfem::core Threads::Threads)
