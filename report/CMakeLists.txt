# The page carries the system's copies of three.js and Chart.js, and their licences.
function(find_shared_file variable name package)
  find_file(${variable} ${name} PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share)
  if(NOT ${variable})
    message(FATAL_ERROR "tetfem needs share/${name}: install ${package}, or name the file in ${variable}")
  endif()
  mark_as_advanced(${variable})
endfunction()
find_shared_file(TETFEM_THREE_JS javascript/three/three.min.js libjs-three)
find_shared_file(TETFEM_ORBIT_JS javascript/three/examples/js/controls/OrbitControls.js libjs-three)
find_shared_file(TETFEM_THREE_LICENCE doc/libjs-three/copyright libjs-three)
find_shared_file(TETFEM_CHART_JS javascript/chart.js/chart.min.js libjs-chart.js)
find_shared_file(TETFEM_CHART_LICENCE doc/libjs-chart.js/copyright libjs-chart.js)

set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
set(scripts ${TETFEM_THREE_JS} ${TETFEM_ORBIT_JS} ${TETFEM_CHART_JS})
foreach(name data text fields shapes section props viewer display plots report_plots tables report hand live main)
  list(APPEND scripts ${page}/${name}.js)
endforeach()
set(notices ${TETFEM_THREE_LICENCE} ${TETFEM_CHART_LICENCE})
add_custom_command(
  OUTPUT page_text.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=page_text.cpp -DPAGE=${page}/page.html -DSTYLE=${page}/page.css
          "-DSCRIPTS=${scripts}" "-DNOTICES=${notices}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${page}/page.html ${page}/page.css ${scripts} ${notices}
  VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# A target with a generated file waits for its libraries to be linked, and so does all that uses it. This one has none.
add_library(tetfem_page_text OBJECT ${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp)
target_link_libraries(tetfem_page_text PRIVATE tetfem_internal)

list_sources(sources *.cpp)
add_library(tetfem_report STATIC ${sources} $<TARGET_OBJECTS:tetfem_page_text>)
target_compile_options(tetfem_report PRIVATE ${TETFEM_COLD_OPTIONS})
target_link_libraries(tetfem_report PUBLIC tetfem::io tetfem_internal nlohmann_json::nlohmann_json)
