mppi_add_program(sampled_bench SOURCES sampled_bench.cpp LIBRARIES mppi::inference benchmark::benchmark_main)
target_include_directories(sampled_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
