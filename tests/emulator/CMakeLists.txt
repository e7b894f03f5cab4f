find_package(Boost CONFIG REQUIRED COMPONENTS context)

add_library(mppi_emulator STATIC device.cpp graphs.cpp grid.cpp libraries.cpp memory.cpp memory_calls.cpp streams.cpp)
target_include_directories(mppi_emulator PUBLIC include ${PROJECT_SOURCE_DIR}/tests)
target_compile_features(mppi_emulator PUBLIC cxx_std_23)
target_link_libraries(mppi_emulator PRIVATE Boost::context ${CMAKE_DL_LIBS})
mppi_own_pic_code(mppi_emulator)
# A parked fiber outlives the thread that started it, so its frames cannot lie on AddressSanitizer's stack for that thread.
set_source_files_properties(grid.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:--param=asan-use-after-return=0>)
# Shared memory is viewed as one type after another, as it is on a GPU.
target_compile_options(mppi_emulator PUBLIC -fno-strict-aliasing)

# What mppi::cuda is for a GPU.
mppi_emulated_source(library ${PROJECT_SOURCE_DIR}/cuda/library.cu)
add_library(mppi_emulated_library STATIC ${library})
target_link_libraries(mppi_emulated_library PUBLIC mppi::cuda_headers mppi_emulator)
mppi_own_pic_code(mppi_emulated_library)
