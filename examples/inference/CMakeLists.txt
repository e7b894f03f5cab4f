foreach(example 01_path_integral 02_pi2 03_laplace 04_cross_entropy 05_lmdp 06_z_learning 07_kl_control
                08_max_entropy 09_generalised_path_integral 10_bridge)
  mppi_add_program(inference_${example} SOURCES ${example}.cpp LIBRARIES mppi::inference PkgConfig::STB)
  add_test(NAME Example.inference_${example} COMMAND inference_${example})
endforeach()
