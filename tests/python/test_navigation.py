"""Maps and navigators, against geometry that NumPy computes and a kinematic robot."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mppi import Result, Status, _core
from mppi import navigation as nav

DT = 0.05
OPTIONS = {"samples": 256, "threads": 1, "backend": "cpu"}
ROBOT = nav.DriveRobot(radius=0.2, max_speed=1)
OMNI_ROBOT = nav.DriveRobot(radius=0.2, max_speed=1, max_side_speed=0.5)
START = (1.0, 1.0, 0.0)
GOAL = (5.0, 1.0)


def make_empty_room(origin=(0, 0, 0)):
    """6 x 4 m."""
    return nav.OccupancyGrid(np.zeros((40, 60)), 0.1, origin)


def make_wall_room():
    """The same with a wall from x = 2.9 to 3.1, up to y = 2.5."""
    cells = np.zeros((40, 60), bool)
    cells[:25, 29:31] = True
    return nav.OccupancyGrid(cells, 0.1)


def compute_wall_distances(poses):
    x, y = poses[:, 0], poses[:, 1]
    return np.hypot(np.maximum(abs(x - 3) - 0.1, 0), np.maximum(y - 2.5, 0))


def drive_to(navigator, goal, start=START, before_update=None):
    """Gives the poses and the commands of a run that must end within 0.1 m of the goal."""
    poses, commands = [np.array(start)], []
    for step in range(600):
        pose = poses[-1]
        if np.hypot(*(pose[:2] - goal)) < 0.1 and not navigator.is_following:
            return np.array(poses), np.array(commands)
        if before_update:
            before_update(step, pose)
        commands.append(navigator.update(pose, step * DT).command)
        speed, yaw_rate, left = (*commands[-1], 0)[:3]
        cos, sin = np.cos(pose[2] + yaw_rate * DT / 2), np.sin(pose[2] + yaw_rate * DT / 2)
        poses.append(pose + DT * np.array([speed * cos - left * sin, speed * sin + left * cos, yaw_rate]))
    pytest.fail(f"the robot ended at {poses[-1]}, and not at {goal}")


@pytest.fixture
def navigator():
    return nav.Navigator(make_empty_room(), ROBOT, GOAL, **OPTIONS)


def test_grid_round_trips_through_arrays_and_pickle():
    cells = np.array([[0, 100], [-1, 0], [50, 7]]).T
    grid = pickle.loads(pickle.dumps(nav.OccupancyGrid(cells, 0.5, origin=(10, 20, np.pi / 2))))
    assert (grid.width, grid.height, grid.resolution) == (3, 2, 0.5)
    assert_allclose(grid.to_map((1, 0, 0)), (10, 21, np.pi / 2))
    assert_allclose(grid.to_grid((8, 20, np.pi / 2)), (0, 2, 0), atol=1e-12)
    view = grid.cells
    del grid
    gc.collect()
    assert_array_equal(view, cells)
    assert not view.flags.writeable


def test_ros_map_has_its_bottom_row_first(tmp_path):
    (tmp_path / "map.pgm").write_text("P2 3 2 255\n0 254 254\n254 205 254\n")
    (tmp_path / "map.yaml").write_text("image: map.pgm\nresolution: 0.25\norigin: [1, 2, 0]\n")
    grid = nav.read_ros_map(tmp_path / "map.yaml")
    assert_array_equal(grid.cells, [[0, -1, 0], [100, 0, 0]])
    assert_array_equal(grid.origin, [1, 2, 0])
    with pytest.raises(ValueError, match=r"missing\.yaml"):
        nav.read_ros_map(str(tmp_path / "missing.yaml"))


def test_path_file_is_read_by_its_header(tmp_path):
    (tmp_path / "path.csv").write_text("y,x\n1,2\n3,4\n")
    assert_array_equal(nav.read_path(tmp_path / "path.csv"), [[2, 1], [4, 3]])


def test_field_interpolates_and_pickles():
    field = pickle.loads(pickle.dumps(_core.Field([[0, 1, 2], [10, 11, 12]], 0.1)))
    assert (field.values.shape, field.spacing, field.range) == ((2, 3), 0.1, np.inf)
    assert field.at(0.15, 0.05) == pytest.approx(6.5)


def test_distance_field_is_exact_at_its_nodes():
    field = _core.make_distance_field(make_wall_room(), range=1.0)
    y, x = np.indices(field.values.shape).reshape(2, -1) * field.spacing
    expected = np.min([compute_wall_distances(np.column_stack([x, y])), x, y, 6 - x, 4 - y, np.ones_like(x)], axis=0)
    assert_allclose(field.values.ravel(), expected, atol=1e-5)


def test_value_fields_are_the_distance_along_a_clear_row():
    distance = _core.make_distance_field(make_empty_room())
    assert _core.make_cost_to_go(distance, (5, 2)).at(2, 2) == pytest.approx(3, abs=1.5 * distance.spacing)
    value, convergence = _core.solve_map_value(distance, (5, 2))
    assert convergence.converged
    assert value.at(2, 2) - value.at(3, 2) == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize(
    ("footprint", "front"),
    [
        (nav.Footprint(0.6, 0.4), 0.3),
        (nav.Footprint.circle(0.25), 0.25),
        (nav.Footprint.polygon([(0.5, 0), (-0.1, 0.2), (-0.1, -0.2)]), 0.5),
        (nav.make_footprint(ROBOT), 0.2),
    ],
)
def test_clearance_is_measured_from_the_outline(footprint, front):
    assert footprint.corners[:, 0].max() + footprint.rounding == front
    assert nav.exact_clearance(make_wall_room(), footprint, (2.2, 1.5, 0), 2) == pytest.approx(0.7 - front)


def test_path_tracks_progress_round_a_corner():
    path = nav.Path([(0, 0), (2, 0), (2, 1)])
    assert path.length == pytest.approx(3, abs=0.02)
    assert path.track(0, 0.5, 0.1) == pytest.approx(0.5, abs=0.02)
    assert_allclose(path.at(2.5), (2, 0.5, np.pi / 2), atol=0.02)


def test_recorded_path_loses_a_short_step_back():
    x = np.concatenate([np.arange(0, 1, 0.05), np.arange(0.9, 2, 0.05)])
    assert (np.diff(nav.clean_recorded_path(np.column_stack([x, 0 * x]))[:, 0]) >= 0).all()


def test_simulated_scan_measures_the_walls():
    scan = nav.simulate_scan(make_empty_room(), (3, 2, 0), max_range=10, rays=16)
    angles = scan.first_angle + scan.angle_step * np.arange(16)
    assert_allclose(scan.ranges, np.minimum(3 / abs(np.cos(angles)), 2 / abs(np.sin(angles))), rtol=1e-5)


def test_descriptions_keep_their_keywords_through_pickle():
    names = "length width max_speed max_accel max_turn_rate max_turn_accel turning_radius max_decel max_reverse_speed"
    keywords = {name: round(0.1 * (index + 3), 1) for index, name in enumerate(names.split())}
    route = nav.Route([(0, 1), (2, 3)], nav.Goal(4, 5, 6, tolerance=0.2, yaw_tolerance=0.3), changes_gear=True)
    robot, route = pickle.loads(pickle.dumps((nav.DriveRobot(**keywords), route)))
    assert {name: getattr(robot, name) for name in keywords} == keywords
    assert (route.points.tolist(), route.starts_in_reverse, route.changes_gear) == ([[0, 1], [2, 3]], False, True)
    assert repr(route.goal) == "Goal(x=4.0, y=5.0, yaw=6.0, tolerance=0.2, yaw_tolerance=0.3)"


@pytest.mark.parametrize(
    ("kind", "robot", "channel_count"), [(nav.Navigator, ROBOT, 2), (nav.OmniNavigator, OMNI_ROBOT, 3)]
)
def test_navigator_drives_round_a_wall_within_its_limits(kind, robot, channel_count):
    poses, commands = drive_to(kind(make_wall_room(), robot, GOAL, **OPTIONS), GOAL)
    assert compute_wall_distances(poses).min() > robot.radius
    assert commands.shape[1] == channel_count
    assert commands[:, 0].max() <= robot.max_speed
    assert abs(np.diff(commands[:, 0])).max() <= robot.max_accel * DT + 1e-5


@pytest.mark.parametrize(("kind", "robot"), [(nav.PathNavigator, ROBOT), (nav.OmniPathNavigator, OMNI_ROBOT)])
def test_path_navigator_passes_the_points_of_its_route(kind, robot):
    navigator = kind(make_empty_room(), robot, [(1, 1), (2, 1)], **OPTIONS)
    navigator.set_goal(nav.Route([(1, 1), (3, 3), (4, 2)], goal=GOAL))
    assert navigator.is_following
    poses, _ = drive_to(navigator, GOAL)
    assert np.hypot(*(poses[:, :2] - (3, 3)).T).min() < 0.3
    assert navigator.trajectory.shape[1] == 3


def test_navigator_explores_with_scans():
    world = make_wall_room()
    navigator = nav.Navigator(nav.ScanMap.unexplored(0.1), ROBOT, nav.Goal(*GOAL), **OPTIONS)

    def add_scan(step, pose):
        if step % 4 == 0:
            trajectory = navigator.trajectory
            navigator.add_scan(nav.simulate_scan(world, pose, 3, rays=720), pose, step * DT)
            assert_array_equal(navigator.trajectory, trajectory)

    poses, _ = drive_to(navigator, GOAL, before_update=add_scan)
    assert compute_wall_distances(poses).min() > ROBOT.radius
    assert navigator.map.explores


def test_scan_is_placed_by_its_mount(navigator):
    scan = nav.Scan([2.05, np.nan], first_angle=0, angle_step=0.1, max_range=5, mount=(0.25, 0, np.pi / 2))
    navigator.add_scan(scan, START)
    assert np.argwhere(navigator.map.grid.cells == 100).tolist() == [[30, 12]]


def test_outputs_are_in_the_map_frame_with_the_step_first():
    grid = make_empty_room(origin=(500_000, 4_000_000, 1))
    start = grid.to_map(START)
    navigator = nav.Navigator(grid, ROBOT, grid.to_map((*GOAL, 0)), **OPTIONS)
    assert navigator.rollouts(2).states.shape[0] == 0
    result = navigator.update(start, 0)
    horizon, plan, trajectory = navigator.options["horizon"], navigator.plan, navigator.trajectory
    assert (plan.shape, trajectory.shape) == ((horizon, 2), (horizon + 1, 3))
    assert_allclose(plan[0], result.command, atol=1e-6)
    assert_allclose(trajectory[0], start, rtol=0, atol=1e-5)
    assert_allclose(np.hypot(*np.diff(trajectory[:, :2], axis=0).T), abs(plan[:, 0]) * DT, atol=1e-4)

    rollouts = navigator.rollouts(3, random=2)
    assert (rollouts.controls.shape, rollouts.states.shape) == ((5, horizon, 2), (5, horizon + 1, 3))
    assert rollouts.costs[0] == result.best_cost
    assert len(set(rollouts.samples)) == len(rollouts.weights) == 5
    assert_allclose(rollouts.states[:, 0], [start] * 5, rtol=0, atol=1e-5)

    navigator.set_map(make_empty_room(origin=grid.to_map((-0.5, -0.5, 0))))
    assert_array_equal(navigator.trajectory, trajectory)


def test_result_reports_a_lack_of_progress_and_pickles(navigator):
    for step in range(150):
        result = navigator.update(START, step * 0.2)
    copy = pickle.loads(pickle.dumps(result))
    assert isinstance(copy, Result)
    assert copy.is_stuck
    assert copy.seconds_without_progress == result.seconds_without_progress > 10
    assert_array_equal(copy.command, result.command)


def test_pose_that_is_not_finite_gives_a_status(navigator):
    result = navigator.update((np.nan, 1, 0), 0)
    assert (result.status, result.command.tolist()) == (Status.INVALID_STATE, [0, 0])


def test_rate_limits_count_from_the_reported_speed(navigator):
    assert navigator.update(START, 0, velocity=(0.8, 0)).command[0] == pytest.approx(0.8, abs=0.101)
    navigator.set_last_command((0.2, 0))
    assert navigator.update(START, DT).command[0] == pytest.approx(0.2, abs=0.101)


def test_route_length_follows_the_goal_the_mask_and_the_footprint(navigator):
    assert navigator.route_length(START) == pytest.approx(4, rel=0.05)
    navigator.set_keepout_mask(make_wall_room())
    assert navigator.route_length(START) > 5
    navigator.set_footprint(nav.Footprint.circle(0.85))
    assert navigator.route_length(START) is None
    navigator.set_footprint(nav.Footprint.circle(0.2))
    navigator.set_keepout_mask(None)
    navigator.set_goal((3, 1))
    assert navigator.route_length(START) == pytest.approx(2, rel=0.1)


def test_speed_mask_limits_the_speed(navigator):
    navigator.set_speed_mask(nav.OccupancyGrid([[40]], 10))
    _, commands = drive_to(navigator, GOAL)
    assert commands[:, 0].max() == pytest.approx(0.4, abs=0.04)


def test_navigator_avoids_a_predicted_obstacle(navigator):
    navigator.set_predictions([nav.MovingObstacle(0.3, [(3, 0.9)], growth=0)], seconds=0, interval=1)
    poses, _ = drive_to(navigator, GOAL)
    assert np.hypot(*(poses[:, :2] - (3, 0.9)).T).min() > 0.5


def test_options_replace_those_of_the_preset(navigator):
    assert navigator.options["samples"] == 256
    assert navigator.options["upper"] == nav.navigation_options(ROBOT)["upper"]
    assert "cpu" in navigator.backend_description.lower()
    navigator.set_options(temperature=0.25)
    assert navigator.update(START, 0).temperature == 0.25
    with pytest.raises(ValueError, match="samples"):
        navigator.set_options(samples=512)
    with pytest.raises(ValueError, match="the nearest is 'samples'"):
        nav.Navigator(make_empty_room(), ROBOT, GOAL, sample=1)


def test_threads_may_share_a_navigator(navigator):
    scan = nav.simulate_scan(make_wall_room(), START, 3, rays=360)
    calls = [
        lambda index: navigator.update(START, 0),
        lambda index: navigator.update(START, 0),
        lambda index: navigator.add_scan(scan, START),
        lambda index: navigator.set_goal((5, 1 + index % 3)),
        lambda index: navigator.set_options(temperature=1 + index),
        lambda index: navigator.set_options(iterations=1 + index % 2),
        lambda index: (navigator.trajectory, navigator.rollouts(2), navigator.route_length(START), navigator.map),
    ]
    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(lambda call: [call(index) for index in range(40)], calls))
    assert (navigator.options["temperature"], navigator.options["iterations"]) == (40, 2)
    assert navigator.update(START, DT).status == Status.OK


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nav.OccupancyGrid([0, 0], 0.1), r"cells has the shape \(2,\)"),
        (lambda: nav.OccupancyGrid([[]], 0.1), r"cells has the shape \(1, 0\)"),
        (lambda: nav.OccupancyGrid([[0, 256]], 0.1), r"cells\[0, 1\] is 256"),
        (lambda: nav.OccupancyGrid([[0], [0.65]], 0.1), r"cells\[1, 0\] is 0.65"),
        (lambda: nav.OccupancyGrid([[0]], 0), "resolution is 0"),
        (lambda: nav.OccupancyGrid([[0]], 1, (0, 0)), r"origin has the shape \(2,\)"),
        (lambda: _core.Field([[np.nan]], 1), "not finite"),
        (lambda: _core.Field([[]], 1), "0 x 1 nodes"),
        (lambda: nav.Footprint.polygon([(0, 0), (1, 1), (1, 0), (0, 1)]), "cross"),
        (lambda: nav.Path([(0, 0, 0), (1, 1, 0)]), r"points has the shape \(2, 3\)"),
        (lambda: nav.Path([]), "two"),
        (lambda: nav.DriveRobot(max_speed=-1), "max_speed is -1"),
        (lambda: nav.DriveRobot(radius=1, outline=[(1, 0), (0, 1), (0, -1)]), "both a radius and an outline"),
        (lambda: nav.Navigator(make_wall_room(), ROBOT, (3, 1)), "in a wall"),
        (lambda: nav.Navigator(make_wall_room(), ROBOT, (np.nan, 1)), "goal"),
        (lambda: nav.Navigator(make_wall_room(), ROBOT, [3]), r"goal has the shape \(1,\)"),
        (lambda: nav.Navigator(make_wall_room(), OMNI_ROBOT, GOAL), "max_side_speed is 0.5"),
        (lambda: nav.PathNavigator(make_wall_room(), ROBOT, []), "points"),
    ],
)
def test_bad_descriptions_raise_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("update", ((1, 1), 0), r"pose has the shape \(2,\)"),
        ("update", (("1", "1", "0"), 0), "pose must hold real numbers"),
        ("update", (START, 0, [1]), r"velocity has the shape \(1,\)"),
        ("set_last_command", ((0, 0, 0),), r"command has the shape \(3,\), but must be \(2,\)"),
        ("set_goal", ((50, 1),), "off the map"),
        ("set_predictions", ([nav.MovingObstacle(0.3, [])], 0, 1), "position"),
        ("add_scan", (nav.Scan([1], first_angle=0, angle_step=0.1, max_range=0), START), "max_range"),
    ],
)
def test_bad_calls_raise_value_error_and_change_nothing(navigator, method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(navigator, method)(*arguments)
    assert navigator.update(START, 0).status == Status.OK
