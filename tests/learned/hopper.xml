<!-- A planar hopper: a trunk on one leg that swings at the hip and slides on a spring.
     qpos: x, change in height, pitch, hip angle, leg extension. -->
<mujoco model="hopper">
  <compiler angle="radian"/>
  <option timestep="0.01"/>
  <size nconmax="8" njmax="32"/>
  <worldbody>
    <geom type="plane" size="100 1 0.1"/>
    <body name="trunk" pos="0 0 0.65">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <joint name="pitch" axis="0 1 0"/>
      <geom type="capsule" fromto="-0.35 0 0 0.35 0 0" size="0.06" mass="6"/>
      <body name="thigh">
        <joint name="hip" axis="0 1 0" limited="true" range="-0.8 0.8" damping="1" armature="0.02"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.03" mass="0.6" contype="0" conaffinity="0"/>
        <body name="foot" pos="0 0 -0.6">
          <joint name="leg" type="slide" axis="0 0 -1" limited="true" range="-0.25 0.1" stiffness="800" damping="10"/>
          <geom type="sphere" size="0.05" mass="0.4"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="hip" gear="12" ctrllimited="true" ctrlrange="-1 1"/>
    <motor joint="leg" gear="120" ctrllimited="true" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
