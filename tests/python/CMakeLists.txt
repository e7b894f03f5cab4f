function(mppi_add_python_tests name package_directory)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "ARGUMENTS;ENVIRONMENT")
  add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q ${arg_ARGUMENTS}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Python.${name} PROPERTIES TIMEOUT 900
                       ENVIRONMENT "PYTHONPATH=${package_directory};${arg_ENVIRONMENT}")
endfunction()

mppi_add_program(python_twin SOURCES twin.cpp LIBRARIES mppi_test_controllers mppi::io)
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file IN LISTS test_files)
  string(REGEX REPLACE "test_(.*)\\.py" "\\1" name ${file})
  mppi_add_python_tests(${name} ${PROJECT_BINARY_DIR}/python ARGUMENTS ${file}
                        ENVIRONMENT MPPI_TWIN=$<TARGET_FILE:python_twin>)
endforeach()

# The same bindings, with the emulator in place of CUDA. The host's compiler then stands in for NVRTC.
mppi_add_python_module(mppi_python_emulated ${CMAKE_CURRENT_BINARY_DIR}
                       ${PROJECT_SOURCE_DIR}/python/src/cuda_runtime.cpp cuda/transfers.cpp)
target_link_libraries(mppi_python_emulated PRIVATE mppi_emulated_library)
set(include_flags "-I$<JOIN:$<TARGET_PROPERTY:mppi_emulated_library,INCLUDE_DIRECTORIES>, -I>")
mppi_add_python_tests(cuda_emulated ${CMAKE_CURRENT_BINARY_DIR} ARGUMENTS cuda ENVIRONMENT
  "MPPI_EMULATOR_COMMAND=${CMAKE_CXX_COMPILER} -std=c++23 -shared -fPIC -fno-strict-aliasing ${include_flags}")
if(MPPI_TEST_ON_GPU)
  mppi_add_python_tests(cuda ${PROJECT_BINARY_DIR}/python ARGUMENTS cuda)
endif()

add_test(NAME Package.python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_package.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
                                     ${Python_EXECUTABLE})
