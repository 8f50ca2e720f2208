# The extension module, and the built files of the wheel. pyproject.toml adds the other Python files.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(tetfem_python NB_DOMAIN tetfem NB_SUPPRESS_WARNINGS NOMINSIZE batch.cpp interrupt.cpp loop.cpp
                    meshing.cpp module.cpp problem.cpp simulation.cpp view.cpp)
set_target_properties(tetfem_python PROPERTIES OUTPUT_NAME _native INSTALL_RPATH $ORIGIN/lib)
target_compile_definitions(tetfem_python PRIVATE TETFEM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tetfem_python PRIVATE tetfem::io tetfem_view tetfem_internal)
# Arrays are copied whole, so nothing here is hot.
target_compile_options(tetfem_python PRIVATE -Og)
target_compile_options(nanobind-static PRIVATE -Og)

add_executable(write_records generator/write_records.cpp)
target_link_libraries(write_records PRIVATE tetfem_internal)
target_compile_options(write_records PRIVATE -O0)
set(records ${CMAKE_CURRENT_BINARY_DIR}/_setup.py)
add_custom_command(OUTPUT ${records} COMMAND write_records ${records} DEPENDS write_records)
add_custom_target(python_records ALL DEPENDS ${records})
add_dependencies(tetfem_python python_records)

set_property(TARGET tetfem_io APPEND PROPERTY INSTALL_RPATH $ORIGIN)
set_property(TARGET fem_solve APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib)
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS tetfem_python LIBRARY DESTINATION tetfem ${in_wheel})
install(FILES ${records} DESTINATION tetfem ${in_wheel})
install(TARGETS tetfem_core tetfem_io fem_solve LIBRARY DESTINATION tetfem/lib ${in_wheel} NAMELINK_SKIP
        RUNTIME DESTINATION tetfem/bin ${in_wheel})
