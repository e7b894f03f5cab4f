<!-- 1 kg on a light rod of 1 m, with half the torque that would lift it. -->
<mujoco model="pendulum">
  <option timestep="0.025"/>
  <size nconmax="4" njmax="16"/>
  <worldbody>
    <body>
      <joint name="pivot" axis="0 1 0"/>
      <inertial pos="0 0 -1" mass="1" diaginertia="1e-8 1e-8 1e-8"/>
      <site name="bob" pos="0 0 -1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="pivot" ctrllimited="true" ctrlrange="-5 5"/>
  </actuator>
  <sensor>
    <framepos objtype="site" objname="bob"/>
  </sensor>
</mujoco>
