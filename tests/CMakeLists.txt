add_subdirectory(emulator)

add_library(mppi_test_controllers STATIC support/controllers.cpp)
target_link_libraries(mppi_test_controllers PUBLIC mppi::mppi)
target_include_directories(mppi_test_controllers PUBLIC .)
mppi_own_code(mppi_test_controllers)

mppi_add_tests(math_tests SOURCES core/math_test.cpp LIBRARIES mppi::mppi)

mppi_add_tests(controller_tests
  SOURCES cases/limits_test.cpp cases/machines_test.cpp cases/numbers_test.cpp cases/safety_test.cpp
          cases/timing_test.cpp core/controller_test.cpp core/exact_test.cpp core/replay_test.cpp core/runner_test.cpp
          cuda/cpu_vs_cuda_test.cpp cuda/device_batch_test.cpp cuda/device_timeout_test.cpp
          variants/feedback_test.cpp variants/judging_test.cpp variants/mixtures_test.cpp variants/noise_test.cpp
          refinement/constraint_test.cpp refinement/disturbance_test.cpp refinement/parameter_test.cpp
          refinement/refinement_test.cpp
  KERNELS support/kernels.cu
  LIBRARIES mppi_test_controllers)
target_include_directories(controller_tests_cases PRIVATE ${PROJECT_SOURCE_DIR}/src)

mppi_add_tests(quality_tests SOURCES refinement/quality_test.cpp LIBRARIES quality_tasks)

# These look inside the emulator, so they have no GPU build.
add_library(launcher_cases OBJECT cuda/launch_count_test.cpp cuda/launcher_test.cpp)
target_link_libraries(launcher_cases PUBLIC mppi_test_controllers mppi_emulator GTest::gmock)
mppi_test_cases(launcher_cases)
target_link_libraries(controller_tests PRIVATE launcher_cases)
include(cuda/planted_faults.cmake)

if(MPPI_HAVE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(include_flags ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/cuda/include ${CUDAToolkit_INCLUDE_DIRS})
  list(TRANSFORM include_flags REPLACE ".+" [["-I\0"]])
  list(JOIN include_flags , include_flags)
  mppi_add_tests(nvrtc_tests SOURCES cuda/nvrtc_test.cpp LIBRARIES CUDA::nvrtc)
  target_compile_definitions(nvrtc_tests_cases PRIVATE "MPPI_INCLUDE_FLAGS=${include_flags}")
endif()

# Only the emulator can tell the runtime's allocations from the library's.
mppi_add_tests(allocation_tests SOURCES cases/allocation_test.cpp support/allocations.cpp
               LIBRARIES mppi_test_controllers mppi_emulator)
target_link_libraries(allocation_tests PRIVATE controller_tests_kernels)

mppi_add_tests(robot_tests
  SOURCES cases/paths_test.cpp cases/ready_robots_test.cpp cases/worlds_test.cpp cli/navigate_test.cpp
          io/ros_map_test.cpp io/text_files_test.cpp world/fields_test.cpp
          navigation/manoeuvres_test.cpp navigation/moving_obstacles_test.cpp navigation/own_costs_test.cpp
          navigation/random_scenes_test.cpp navigation/recorded_paths_test.cpp navigation/sites_test.cpp
  KERNELS support/robot_kernels.cu PROGRAM_KERNELS
  LIBRARIES mppi_cli PkgConfig::STB)
set_target_properties(robot_tests_cases PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

add_test(NAME Navigate.OutputsSurviveRedirection
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/outputs_test.sh $<TARGET_FILE:mppi_program>
                 ${PROJECT_SOURCE_DIR}/examples/maps/workshop.yaml)

add_subdirectory(inference)
add_subdirectory(learned)
add_subdirectory(machines)
add_subdirectory(manual)
add_subdirectory(package)
add_subdirectory(parts)
add_subdirectory(race)
if(MPPI_BUILD_PYTHON)
  add_subdirectory(python)
endif()
