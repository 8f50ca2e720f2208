find_package(VTK 9 REQUIRED COMPONENTS CommonCore CommonDataModel IOCore IOLegacy IOXML IOXMLParser)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)

add_library(
  tetfem_io SHARED
  checkpoint.cpp files.cpp fingerprint.cpp history.cpp outputs.cpp pieces.cpp read_mesh.cpp read_result.cpp
  recorded_run.cpp result_grid.cpp text.cpp time_series.cpp vtk_messages.cpp write_result.cpp
  scene/conditions.cpp scene/curve.cpp scene/entry.cpp scene/lookup.cpp scene/materials.cpp scene/scene.cpp
  scene/selector.cpp scene/tools.cpp
  ${PROJECT_SOURCE_DIR}/capi/files.cpp)
add_subdirectory(formats)
add_library(tetfem::io ALIAS tetfem_io)
target_link_libraries(
  tetfem_io PUBLIC tetfem::core
  PRIVATE tetfem_internal ${VTK_LIBRARIES} nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus Threads::Threads
          PkgConfig::xxhash)
target_link_options(tetfem_io PRIVATE LINKER:-Bsymbolic-functions)
