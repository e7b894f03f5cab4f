mppi_add_program(discrete_bench SOURCES discrete_bench.cpp LIBRARIES mppi::inference benchmark::benchmark_main)
target_include_directories(discrete_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
add_subdirectory(sampled)
