target_sources(tetfem_io PRIVATE abaqus.cpp abaqus_deck.cpp abaqus_frames.cpp abaqus_sets.cpp faces.cpp gmsh.cpp
                                 gmsh_repeats.cpp gmsh_stream.cpp input.cpp medit.cpp mesh_builder.cpp numbering.cpp
                                 scanner.cpp stl.cpp tetgen.cpp vtk_legacy.cpp vtk_legacy_guard.cpp vtk_pieces.cpp vtk_xml.cpp
                                 vtk_xml_document.cpp)
