cmake_minimum_required(VERSION 4.4)
project(mppi VERSION 0.2.0 LANGUAGES CXX DESCRIPTION "Model Predictive Path Integral control")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "mppi needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and the scan preprocesses each file twice

option(MPPI_BUILD_IO "Build mppi::io and the mppi program (need yaml-cpp, stb, libzip, CLI11 and cgif)" ${PROJECT_IS_TOP_LEVEL})
option(MPPI_BUILD_PYTHON "Build the Python package (needs mppi::io, Python and nanobind)" OFF)
option(MPPI_WARNINGS_AS_ERRORS "Fail the build on a warning in the project's own code" OFF)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

include(GNUInstallDirs)
include(cmake/targets.cmake)

find_package(Eigen3 REQUIRED NO_MODULE) # asking for 3.4 would refuse Eigen 5
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "mppi needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
endif()
find_package(hwy 1.0 REQUIRED)
find_package(Threads REQUIRED)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/cuda_toolkit.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  find_package(benchmark REQUIRED)
  include(cmake/precompiled_headers.cmake)
endif()

add_subdirectory(src)
add_subdirectory(cuda)
include(cmake/package.cmake)
if(MPPI_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  include(GoogleTest)
  include(cmake/tests.cmake)
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench EXCLUDE_FROM_ALL) # `./run bench` builds the programs that it runs
endif()
