find_package(VTK 9 REQUIRED COMPONENTS CommonCore CommonDataModel IOLegacy IOXML)

add_library(tetfem_io SHARED files.cpp pieces.cpp read_mesh.cpp result_grid.cpp vtk_messages.cpp write_result.cpp)
add_library(tetfem::io ALIAS tetfem_io)
target_link_libraries(tetfem_io PUBLIC tetfem::core PRIVATE tetfem_internal ${VTK_LIBRARIES})
target_link_options(tetfem_io PRIVATE LINKER:-Bsymbolic-functions)
add_subdirectory(formats)

# Scenes, and the recording of runs.
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)
target_sources(
  tetfem_io PRIVATE scene/conditions.cpp scene/entry.cpp scene/lookup.cpp scene/materials.cpp scene/scene.cpp
                    scene/selector.cpp scene/tools.cpp text.cpp)
target_sources(tetfem_io PRIVATE checkpoint.cpp fingerprint.cpp history.cpp outputs.cpp read_result.cpp
                                 recorded_run.cpp time_series.cpp ${PROJECT_SOURCE_DIR}/capi/files.cpp)
target_link_libraries(tetfem_io PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus Threads::Threads
                                        PkgConfig::xxhash)
