mppi_add_program(sum_bench SOURCES sum_bench.cpp LIBRARIES mppi::mppi benchmark::benchmark_main)
