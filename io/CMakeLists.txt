find_package(VTK 9 REQUIRED COMPONENTS CommonCore CommonDataModel IOLegacy IOXML)

add_library(tetfem_io STATIC files.cpp read_mesh.cpp vtk_messages.cpp write_result.cpp)
add_library(tetfem::io ALIAS tetfem_io)
target_link_libraries(tetfem_io PUBLIC tetfem::core PRIVATE tetfem_internal ${VTK_LIBRARIES})
add_subdirectory(formats)
