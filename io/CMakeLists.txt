find_package(VTK 9 REQUIRED COMPONENTS CommonCore CommonDataModel IOCore IOLegacy IOXML IOXMLParser utf8)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)
# VTK reads images too, but that part of it links libtiff, and so JBIG, which is under the GPL.
pkg_check_modules(tinyobjloader REQUIRED IMPORTED_TARGET tinyobjloader_double)
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)
find_library(TEEM_LIBRARY teem REQUIRED)
mark_as_advanced(NIFTI_INCLUDE_DIR NIFTI_LIBRARY TEEM_LIBRARY)

add_library(tetfem_io_settings INTERFACE)
target_link_libraries(tetfem_io_settings INTERFACE tetfem_internal ${VTK_LIBRARIES} tomlplusplus::tomlplusplus
                                                   Threads::Threads PkgConfig::xxhash ZLIB::ZLIB
                                                   PkgConfig::tinyobjloader ${NIFTI_LIBRARY} ${TEEM_LIBRARY})
target_include_directories(tetfem_io_settings SYSTEM INTERFACE ${NIFTI_INCLUDE_DIR})
target_compile_definitions(tetfem_io_settings INTERFACE ZLIB_CONST TINYOBJLOADER_USE_DOUBLE)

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
