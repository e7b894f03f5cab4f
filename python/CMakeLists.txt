find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

add_subdirectory(${PROJECT_SOURCE_DIR}/src/trace trace)

# From Python 3.12 on, one wheel serves every later version.
if(Python_VERSION VERSION_GREATER_EQUAL 3.12)
  set(nanobind_library nanobind-static-abi3)
else()
  set(nanobind_library nanobind-static)
endif()
nanobind_build_library(${nanobind_library} AS_SYSINCLUDE)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(controller_sources batches.cpp command_line.cpp controller.cpp module.cpp options.cpp results.cpp
                       traced_controller.cpp tracing.cpp)
set(part_sources models.cpp networks.cpp parts.cpp terms.cpp)
set(solver_sources array_like.cpp inference.cpp inference_kl_control.cpp inference_lmdp.cpp inference_max_entropy.cpp
                   inference_sampled.cpp maps.cpp missions.cpp navigation.cpp)
add_library(mppi_bindings OBJECT)
foreach(group controller part solver)
  list(TRANSFORM ${group}_sources PREPEND src/)
  target_sources(mppi_bindings PRIVATE ${${group}_sources})
  mppi_group_sources(mppi_bindings ${group} ${${group}_sources})
endforeach()
target_link_libraries(mppi_bindings PUBLIC ${nanobind_library} mppi_trace mppi_cli mppi::inference)
target_compile_definitions(mppi_bindings PRIVATE MPPI_VERSION="${PROJECT_VERSION}")
mppi_own_pic_code(mppi_bindings)
# No rollout runs in this code, so more would only take longer to compile.
target_compile_options(mppi_bindings PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(mppi_bindings PROPERTIES CXX_VISIBILITY_PRESET hidden DISABLE_PRECOMPILE_HEADERS ON)

# Lays out an importable package in `directory`, with links to the sources.
function(mppi_add_python_module target directory)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE mppi_bindings)
  mppi_own_pic_code(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _core PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${directory}/mppi)
  if(Python_VERSION VERSION_GREATER_EQUAL 3.12)
    nanobind_extension_abi3(${target})
  else()
    nanobind_extension(${target})
  endif()
  set(sources ${PROJECT_SOURCE_DIR}/python/mppi)
  file(MAKE_DIRECTORY ${directory}/mppi/include/mppi)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${sources} ${sources}/*.py ${sources}/py.typed)
  foreach(file IN LISTS files)
    file(CREATE_LINK ${sources}/${file} ${directory}/mppi/${file} SYMBOLIC)
  endforeach()
  file(GLOB headers ${PROJECT_SOURCE_DIR}/include/mppi/* ${PROJECT_SOURCE_DIR}/cuda/include/mppi/*)
  foreach(header IN LISTS headers)
    cmake_path(GET header FILENAME name)
    file(CREATE_LINK ${header} ${directory}/mppi/include/mppi/${name} SYMBOLIC)
  endforeach()
endfunction()

# The `cuda` extra installs NVRTC 13, and older run-times cannot launch its kernels by their handles.
if(MPPI_HAVE_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  find_package(CUDAToolkit REQUIRED)
  mppi_add_python_module(mppi_python ${CMAKE_CURRENT_BINARY_DIR} src/cuda_runtime.cpp)
  target_link_libraries(mppi_python PRIVATE mppi_robot_kernels CUDA::cudart_static)
else()
  mppi_add_python_module(mppi_python ${CMAKE_CURRENT_BINARY_DIR} src/no_cuda_runtime.cpp)
endif()
# The user's libstdc++ may be older than the compiler's, and no symbol may clash with another module's.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };\n")
target_link_options(mppi_python PRIVATE -static-libstdc++
                    LINKER:--as-needed,--disable-new-dtags,--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

nanobind_add_stub(mppi_python_stub MODULE mppi._core OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/mppi/_core.pyi
                  PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR} DEPENDS mppi_python INCLUDE_PRIVATE)

# What a wheel holds beside the Python sources. An ordinary `cmake --install` leaves it out.
set(component COMPONENT python EXCLUDE_FROM_ALL)
set_target_properties(mppi_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS mppi_python RUNTIME_DEPENDENCY_SET libraries LIBRARY DESTINATION mppi ${component})
# Each library that a manylinux system need not have.
install(RUNTIME_DEPENDENCY_SET libraries PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so"
        LIBRARY DESTINATION mppi/lib ${component})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mppi/_core.pyi DESTINATION mppi ${component})
# For NVRTC.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_SOURCE_DIR}/cuda/include/ DESTINATION mppi/include ${component})
