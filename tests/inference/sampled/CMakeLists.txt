mppi_add_tests(diffusion_tests
  SOURCES laplace_test.cpp path_integral_test.cpp
  KERNELS kernels.cu
  LIBRARIES mppi::inference mppi_test_controllers)

mppi_add_tests(search_tests SOURCES cross_entropy_test.cpp pi2_test.cpp LIBRARIES mppi::inference)
