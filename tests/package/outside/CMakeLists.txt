# A user's project. It builds two of the examples: one in plain C++, and one with a .cu file.
cmake_minimum_required(VERSION 4.4)
project(outside LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(mppi GIT_REPOSITORY ${REPOSITORY} GIT_TAG main EXCLUDE_FROM_ALL)
  FetchContent_MakeAvailable(mppi)
else()
  find_package(mppi 0.1 REQUIRED)
  add_executable(with_maps ${EXAMPLES}/04_navigate_a_map.cpp)
  target_link_libraries(with_maps PRIVATE mppi::io)
endif()

add_executable(plain ${EXAMPLES}/01_pendulum.cpp)
target_link_libraries(plain PRIVATE mppi::mppi)

if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(with_cuda ${EXAMPLES}/02_gpu/main.cpp ${EXAMPLES}/02_gpu/kernels.cu)
  target_link_libraries(with_cuda PRIVATE mppi::cuda)
endif()
