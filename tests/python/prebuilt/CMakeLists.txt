# Stands in for the top CMakeLists.txt when pip makes a wheel of what is already compiled in BUILD_FOLDER.
cmake_minimum_required(VERSION 3.22)
project(tetfem_prebuilt NONE)
install(SCRIPT ${BUILD_FOLDER}/python/cmake_install.cmake COMPONENT python)
