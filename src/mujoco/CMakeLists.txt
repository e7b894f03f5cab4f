# Linked by path, so that the installed package asks nothing of users who only want the controller.
find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h)
find_library(MUJOCO_LIBRARY mujoco)
set(mujoco_found OFF)
if(MUJOCO_INCLUDE_DIR AND MUJOCO_LIBRARY)
  set(mujoco_found ON)
endif()

set(MPPI_MUJOCO AUTO CACHE STRING "Build mppi::mujoco: AUTO (at the top level, if MuJoCo is found), ON or OFF")
if(MPPI_MUJOCO STREQUAL "AUTO" AND NOT (PROJECT_IS_TOP_LEVEL AND mujoco_found) OR NOT MPPI_MUJOCO)
  message(STATUS "mppi: mppi::mujoco is not built")
  return()
elseif(NOT mujoco_found)
  message(FATAL_ERROR "MPPI_MUJOCO is ${MPPI_MUJOCO}, but MuJoCo was not found. Add its folder to CMAKE_PREFIX_PATH.")
endif()

mppi_add_library(mujoco guard.cpp simulation.cpp)
target_include_directories(mppi_mujoco SYSTEM PRIVATE ${MUJOCO_INCLUDE_DIR})
target_link_libraries(mppi_mujoco PUBLIC mppi::mppi PRIVATE ${MUJOCO_LIBRARY})
