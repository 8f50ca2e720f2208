# Defines tetfem::core and, if it was built, tetfem::io. What they use is private to them, so nothing else is looked for.

include("${CMAKE_CURRENT_LIST_DIR}/tetfemTargets.cmake")

foreach(tetfem_component IN LISTS tetfem_FIND_COMPONENTS)
  if(TARGET tetfem::${tetfem_component})
    set(tetfem_${tetfem_component}_FOUND TRUE)
  elseif(tetfem_FIND_REQUIRED_${tetfem_component})
    set(tetfem_FOUND FALSE)
    set(tetfem_NOT_FOUND_MESSAGE "It has no component ${tetfem_component}. There are core and, with TETFEM_IO, io.")
  endif()
endforeach()
