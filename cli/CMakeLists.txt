find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(fem_solve arguments.cpp diagnosis.cpp main.cpp monitor.cpp report.cpp summary.cpp)
target_compile_definitions(fem_solve PRIVATE TETFEM_VERSION="${PROJECT_VERSION}")
target_compile_options(fem_solve PRIVATE ${TETFEM_COLD_OPTIONS})
target_link_libraries(fem_solve PRIVATE tetfem::io tetfem_internal CLI11::CLI11 nlohmann_json::nlohmann_json
                                        Threads::Threads)
