mppi_add_tests(learned_tests SOURCES networks_test.cpp KERNELS kernels.cu LIBRARIES mppi::io)

mppi_add_tests(archive_tests SOURCES npz_test.cpp LIBRARIES mppi::io)
target_include_directories(archive_tests_cases PRIVATE ${PROJECT_SOURCE_DIR}/src)

if(TARGET mppi::mujoco)
  mppi_add_tests(mujoco_tests SOURCES mujoco_test.cpp LIBRARIES mppi::mujoco)
  target_include_directories(mujoco_tests_cases SYSTEM PRIVATE ${MUJOCO_INCLUDE_DIR})
endif()
