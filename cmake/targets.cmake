# How the project's own targets are declared. Nothing here reaches a user's targets.

# `kind` is program, library or test: see precompiled_headers.cmake.
function(mppi_use_precompiled_header target kind)
  if(TARGET mppi_${kind}_header)
    set_target_properties(${target} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM mppi_${kind}_header)
    target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
endfunction()

function(mppi_own_code target)
  set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
               -Wno-missing-field-initializers)
  set(cuda_warnings -Xptxas=-warn-spills)
  if(NOT "ALLOW_DEVICE_DOUBLES" IN_LIST ARGN)
    list(APPEND cuda_warnings -Xptxas=-warn-double-usage)
  endif()
  if(MPPI_WARNINGS_AS_ERRORS)
    list(APPEND warnings -Werror)
    list(APPEND cuda_warnings -Werror=all-warnings)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
                                           "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings}>")
  mppi_use_precompiled_header(${target} program)
endfunction()

# For code that is also linked into the Python module.
function(mppi_own_pic_code target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # A parent project's -ffast-math must not remove the library's checks for NaN.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math;-fno-math-errno>")
  mppi_own_code(${target})
  mppi_use_precompiled_header(${target} library)
endfunction()

# mppi_group_sources(<target> <group> <files>...) compiles these files of a target as one. A small file spends most of
# its time on the headers and templates that it shares with the others.
function(mppi_group_sources target group)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
endfunction()

# mppi_add_library(<name> <sources>...) makes the installed library mppi::<name>.
function(mppi_add_library name)
  set(target mppi_${name})
  add_library(${target} STATIC ${ARGN})
  add_library(mppi::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # Clang's `flatten` goes only one call deep, and lanes are several times slower unless all is inlined.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-mllvm -inline-threshold=20000>")
  mppi_own_pic_code(${target})
  install(TARGETS ${target} EXPORT mppi-targets)
endfunction()

# mppi_add_program(<name> SOURCES <files>... LIBRARIES <targets>...)
function(mppi_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  mppi_own_code(${name})
endfunction()
