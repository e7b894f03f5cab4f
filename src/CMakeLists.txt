set(controller_sources
  base/buffer.cpp base/files.cpp
  options/defaults.cpp options/fields.cpp options/noise_shapes.cpp options/options.cpp options/variant_checks.cpp
  backend/plan_selector.cpp backend/problem.cpp backend/thread_pool.cpp
  controller/backend_selection.cpp controller/configuration.cpp controller/controller_impl.cpp
  controller/device_batch.cpp controller/disturbance_estimator.cpp controller/lqr.cpp controller/nominal.cpp
  controller/parameter.cpp controller/plan_interpolator.cpp
  controller/result.cpp controller/runner.cpp controller/samples.cpp controller/snapshot.cpp controller/update.cpp)
set(cpu_sources backend/refiner.cpp cpu/cpu_backend.cpp cpu/simd.cpp cpu/workspace.cpp)
set(part_sources costs/disc_cover.cpp costs/sum.cpp costs/tables.cpp learned/layers.cpp world/racing_line.cpp)
set(world_sources
  world/corners.cpp world/cost_to_go.cpp world/detours.cpp world/distance_field.cpp world/field.cpp world/field_edits.cpp
  world/footprint.cpp world/masks.cpp world/obstacle_tracker.cpp world/occupancy_grid.cpp world/path.cpp
  world/recorded_path.cpp world/scan.cpp world/scan_map.cpp)
set(manoeuvre_sources manoeuvre/connections.cpp manoeuvre/lattice.cpp manoeuvre/pose_cost_to_go.cpp
  manoeuvre/search.cpp manoeuvre/tracker.cpp)
set(robot_sources
  robots/guide.cpp robots/lag_predictor.cpp robots/mission.cpp robots/navigator_core.cpp robots/race_braking.cpp
  robots/scene.cpp)
set(sources ${controller_sources} ${cpu_sources})
if(MPPI_CORE_ONLY) # for the tsan preset, whose tests need no more
  list(APPEND sources world/field.cpp)
else()
  list(APPEND sources ${part_sources} ${world_sources} ${manoeuvre_sources} ${robot_sources} robots/navigator.cpp
                      robots/navigator_rollouts.cpp robots/racer.cpp)
endif()
mppi_add_library(mppi ${sources})
foreach(group controller cpu part world manoeuvre robot)
  mppi_group_sources(mppi_mppi ${group} ${${group}_sources})
endforeach()
set_target_properties(mppi_mppi PROPERTIES MPPI_CORE_SOURCES "${controller_sources};${cpu_sources}")
target_link_libraries(mppi_mppi PUBLIC Eigen3::Eigen hwy::hwy Threads::Threads)
set_target_properties(mppi_mppi PROPERTIES OUTPUT_NAME mppi)

add_subdirectory(inference)
add_subdirectory(mujoco)

if(MPPI_BUILD_IO)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(STB REQUIRED IMPORTED_TARGET GLOBAL stb)
  pkg_check_modules(YAML REQUIRED yaml-cpp)
  mppi_add_library(io io/image.cpp io/path_file.cpp io/ros_map.cpp io/settings.cpp)
  # Linked by path, so that the installed package asks nothing of users who only want the controller.
  target_include_directories(mppi_io SYSTEM PRIVATE ${STB_INCLUDE_DIRS} ${YAML_INCLUDE_DIRS})
  target_link_libraries(mppi_io PUBLIC mppi::mppi PRIVATE ${STB_LINK_LIBRARIES} ${YAML_LINK_LIBRARIES})
  pkg_check_modules(ZIP REQUIRED libzip)
  target_sources(mppi_io PRIVATE io/npy.cpp io/npz.cpp)
  target_include_directories(mppi_io SYSTEM PRIVATE ${ZIP_INCLUDE_DIRS})
  target_link_libraries(mppi_io PRIVATE ${ZIP_LINK_LIBRARIES})
  mppi_group_sources(mppi_io io io/image.cpp io/path_file.cpp io/ros_map.cpp io/settings.cpp)
  mppi_group_sources(mppi_io archive io/npy.cpp io/npz.cpp) # apart, so that only their users need libzip
  if(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(cli)
  endif()
endif()
