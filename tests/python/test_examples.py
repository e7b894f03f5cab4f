import numpy as np
import pytest
from rerun.chunk import RrdReader

import batch
import dm_control_cartpole
import gymnasium_pendulum
import mppi
import quadrotor
import tune_quadrotor


def test_gymnasium_pendulum_return():
    assert np.mean(gymnasium_pendulum.compute_returns(range(30))) >= -140


@pytest.mark.filterwarnings("ignore::DeprecationWarning:dm_control")
def test_dm_control_cartpole_return():
    assert min(dm_control_cartpole.compute_return(seed) for seed in range(2)) >= 870


def test_every_robot_of_the_batch_reaches_its_goal():
    assert batch.drive_fleet(6).max() < 0.1


def test_quadrotor_reaches_its_goal():
    states = quadrotor.simulate_flight(quadrotor.OPTIONS, quadrotor.WEIGHTS, seed=1)
    assert len(states) == quadrotor.STEP_COUNT
    assert np.linalg.norm(states[-1, :3] - quadrotor.GOAL) < 0.2


def test_quadrotor_records_each_term(tmp_path):
    quadrotor.main(["--record", str(tmp_path / "flight.rrd")])
    paths = {chunk.entity_path for chunk in RrdReader(tmp_path / "flight.rrd").stream()}
    assert {"/world/spheres", *(f"/cost/total/{name}" for name in quadrotor.WEIGHTS)} <= paths


def test_quadrotor_tuning_improves_wrong_weights(tmp_path):
    file = tmp_path / "tuned.yaml"
    result = tune_quadrotor.tune_weights(
        "LHLHLH", trials=6, search_seeds=[0], held_out_seeds=[1], file=file, progress=False
    )
    assert result.gain > 0
    assert mppi.read_settings(file).parameters.keys() == quadrotor.WEIGHTS.keys()
