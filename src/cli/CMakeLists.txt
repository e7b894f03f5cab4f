find_package(CLI11 REQUIRED)

# All but main(), so that the tests can run the program in their own process.
add_library(mppi_cli STATIC canvas.cpp command.cpp drive.cpp navigate.cpp plant.cpp plot.cpp program.cpp report.cpp
  wheeled_plant.cpp)
target_include_directories(mppi_cli PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(mppi_cli PRIVATE MPPI_VERSION="${PROJECT_VERSION}")
target_link_libraries(mppi_cli PUBLIC mppi::io PRIVATE CLI11::CLI11 PkgConfig::STB)
mppi_own_pic_code(mppi_cli)
set_target_properties(mppi_cli PROPERTIES UNITY_BUILD ON)

pkg_check_modules(CGIF REQUIRED IMPORTED_TARGET GLOBAL cgif)
target_sources(mppi_cli PRIVATE animation.cpp chart.cpp laps.cpp map_view.cpp moving_discs.cpp picture.cpp race.cpp)
target_link_libraries(mppi_cli PRIVATE PkgConfig::CGIF)

mppi_add_program(mppi_program SOURCES main.cpp LIBRARIES mppi_cli)
set_target_properties(mppi_program PROPERTIES OUTPUT_NAME mppi RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(MPPI_HAVE_CUDA)
  add_library(mppi_robot_kernels OBJECT kernels.cu race_kernels.cu)
  mppi_group_sources(mppi_robot_kernels kernels kernels.cu race_kernels.cu)
  target_link_libraries(mppi_robot_kernels PUBLIC mppi::cuda)
  mppi_own_pic_code(mppi_robot_kernels)
  target_link_libraries(mppi_program PRIVATE mppi_robot_kernels)
endif()
install(TARGETS mppi_program)
