find_package(VTK 9 REQUIRED COMPONENTS CommonCore CommonDataModel IOCore IOLegacy IOXML IOXMLParser utf8)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)

add_library(tetfem_io_settings INTERFACE)
target_link_libraries(tetfem_io_settings INTERFACE tetfem_internal ${VTK_LIBRARIES} tomlplusplus::tomlplusplus
                                                   Threads::Threads PkgConfig::xxhash ZLIB::ZLIB)
target_compile_definitions(tetfem_io_settings INTERFACE ZLIB_CONST)

add_library(tetfem_io SHARED)
add_library(tetfem::io ALIAS tetfem_io)
target_link_libraries(tetfem_io PUBLIC tetfem::core PRIVATE tetfem_io_settings)
target_link_options(tetfem_io PRIVATE LINKER:-Bsymbolic-functions)

list_source_folders(folders)
list(REMOVE_ITEM folders scene)
foreach(folder ${folders})
  add_batch(tetfem_io io_${folder} ${folder}/*.cpp OPTIONS ${TETFEM_HOST_OPTIONS})
endforeach()
add_batch(tetfem_io io_scene scene/*.cpp OPTIONS ${TETFEM_COLD_OPTIONS} GROUP io)
add_batch(tetfem_io io_top *.cpp ../capi/files.cpp OPTIONS ${TETFEM_HOST_OPTIONS} GROUP io)
