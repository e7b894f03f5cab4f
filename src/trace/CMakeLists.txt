# Tracing and code generation. It needs neither Python nor a compiler, and only the Python package links it.
set(graph_sources breakdown.cpp cuda_source.cpp functions.cpp graph.cpp interpreter.cpp part.cpp program.cpp scalar.cpp)
set(cpu_sources llvm_function.cpp llvm_module.cpp traced_problem.cpp)
add_library(mppi_trace STATIC ${graph_sources} ${cpu_sources})
mppi_group_sources(mppi_trace graph ${graph_sources})
mppi_group_sources(mppi_trace cpu ${cpu_sources})
target_include_directories(mppi_trace PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(mppi_trace PUBLIC mppi::mppi)
mppi_own_pic_code(mppi_trace)
