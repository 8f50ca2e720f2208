foreach(folder common model)
  add_batch(tetfem_core solver_${folder} ${folder}/*.cpp OPTIONS ${TETFEM_HOST_OPTIONS} GROUP model)
endforeach()
add_batch(tetfem_core solver_schema schema/*.cpp OPTIONS ${TETFEM_COLD_OPTIONS} GROUP model)

list_source_folders(folders)
list(REMOVE_ITEM folders common model schema api realtime skin batch algebra implicit gradients)
foreach(folder ${folders})
  add_batch(tetfem_core solver_${folder} ${folder}/*.cpp OPTIONS ${TETFEM_HOST_OPTIONS} GROUP engine)
endforeach()

foreach(folder algebra implicit gradients)
  add_batch(tetfem_core solver_${folder} ${folder}/*.cpp OPTIONS ${TETFEM_HOST_OPTIONS} GROUP implicit)
endforeach()

foreach(folder api realtime skin batch)
  add_batch(tetfem_core solver_${folder} ${folder}/*.cpp OPTIONS ${TETFEM_HOST_OPTIONS} GROUP api)
endforeach()
