mppi_add_tests(part_tests SOURCES ground_robots_test.cpp spatial_robots_test.cpp terms_test.cpp
               KERNELS kernels.cu LIBRARIES mppi::mppi)
