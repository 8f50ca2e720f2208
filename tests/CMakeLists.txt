find_package(Eigen3 REQUIRED)
find_package(GTest 1.12 REQUIRED)

add_library(tetfem_test_support STATIC support/fixtures.cpp support/oracle.cpp)
target_link_libraries(tetfem_test_support PUBLIC tetfem::core tetfem_internal GTest::gmock GTest::gtest_main
                      PRIVATE Eigen3::Eigen)

add_executable(core_tests coloring_test.cpp conformance_test.cpp dynamics_test.cpp material_test.cpp
                          simulation_test.cpp statics_test.cpp tiling_test.cpp)
target_link_libraries(core_tests PRIVATE tetfem_test_support)
if(TETFEM_WITH_CUDA)
  target_sources(core_tests PRIVATE gpu_failure_test.cpp)
  target_link_libraries(core_tests PRIVATE CUDA::cudart_static)
endif()

include(GoogleTest)
gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
