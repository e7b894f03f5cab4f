mppi_add_program(01_network SOURCES 01_network.cpp LIBRARIES mppi::io)
add_test(NAME Example.01_network COMMAND 01_network ${CMAKE_CURRENT_SOURCE_DIR}/motor.npz)

if(TARGET mppi::mujoco)
  mppi_add_program(02_mujoco SOURCES 02_mujoco.cpp LIBRARIES mppi::mujoco)
  add_test(NAME Example.02_mujoco COMMAND 02_mujoco ${CMAKE_CURRENT_SOURCE_DIR}/pendulum.xml)
endif()
