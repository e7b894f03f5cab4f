"""The matrix solvers, against closed forms, NumPy's linear algebra and brute force."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mppi import inference

CHAIN = [[1.0, 0.0, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]]
CHAIN_COST = [0.0, 0.2, 0.2]
ZEROS = [0.0, 0.0, 0.0]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def draw_distributions(rng, *shape):
    weights = rng.uniform(0.05, 1.0, shape)
    return weights / weights.sum(axis=-1, keepdims=True)


def solve_linear_bellman(passive, cost, terminals):
    gain = np.exp(-np.asarray(cost))
    matrix = gain[:, None] * passive
    matrix[terminals] = 0
    boundary = np.zeros(len(gain))
    boundary[terminals] = gain[terminals]
    return -np.log(np.linalg.solve(np.eye(len(gain)) - matrix, boundary))


def enumerate_paths(passive, horizon, running_cost, final_cost, start):
    """Yields each path with its passive probability times exp(-cost)."""
    for rest in itertools.product(range(len(passive)), repeat=horizon):
        path = np.array([start, *rest])
        cost = running_cost[range(horizon), path[:-1]].sum() + final_cost[path[-1]]
        yield path, passive[path[:-1], path[1:]].prod() * np.exp(-cost)


def draw_horizon_problem(rng, state_count, start):
    running_cost = rng.uniform(size=(3, state_count))
    return draw_distributions(rng, state_count, state_count), 3, running_cost, rng.uniform(size=state_count), start


def test_first_exit_matches_the_linear_system(rng):
    passive, cost = draw_distributions(rng, 7, 7), rng.uniform(size=7)
    solution = inference.solve_first_exit(passive, cost, [2, 5])
    assert solution.convergence.converged
    assert_allclose(solution.value, solve_linear_bellman(passive, cost, [2, 5]))
    assert "converged=True" in repr(solution)


class CsrConvertible:
    def tocsr(self):
        return SimpleNamespace(shape=(3, 3), data=[1, 0.5, 0.5, 0.5, 0.5], indices=[0, 2, 0, 1, 2], indptr=[0, 1, 3, 5])


@pytest.mark.parametrize(
    "passive",
    [
        CHAIN,
        np.array(CHAIN, np.float32),
        np.asfortranarray(CHAIN),
        np.repeat(CHAIN, 2, axis=1)[:, ::2],
        inference.TransitionMatrix(CHAIN),
        CsrConvertible(),
    ],
)
def test_every_matrix_format_gives_the_same_values(passive):
    assert_allclose(
        inference.solve_first_exit(passive, CHAIN_COST, 0).value, solve_linear_bellman(CHAIN, CHAIN_COST, [0])
    )


@pytest.mark.parametrize("format_name", ["csr_array", "csc_array", "coo_array", "lil_matrix"])
def test_scipy_matrices_convert_both_ways(format_name):
    sparse = pytest.importorskip("scipy.sparse")
    matrix = inference.TransitionMatrix(getattr(sparse, format_name)(np.array(CHAIN)))
    assert_array_equal(sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), matrix.shape).toarray(), CHAIN)


def test_transition_matrix_sums_repeated_entries_and_pickles():
    matrix = inference.TransitionMatrix.from_csr([0.25, 0.5, 0.25], [2, 0, 2], [0, 3], state_count=3)
    assert (matrix.shape, matrix[0, 2]) == ((1, 3), 0.5)
    assert not matrix.data.flags.writeable
    assert_array_equal(pickle.loads(pickle.dumps(matrix)).to_dense(), [[0.5, 0, 0.5]])


def test_backup_and_optimal_transitions_match_their_formulas(rng):
    passive, cost, value = draw_distributions(rng, 5, 5), rng.uniform(size=5), rng.uniform(size=5)
    tilted = passive * np.exp(-value)
    assert_allclose(inference.bellman_backup(passive, cost, value), cost - np.log(tilted.sum(axis=1)))
    assert_allclose(inference.optimal_transitions(passive, value).to_dense(), tilted / tilted.sum(axis=1)[:, None])


def test_composed_tasks_match_a_direct_solve(rng):
    passive, costs, weights = draw_distributions(rng, 4, 4), np.array([[0, 3, 1, 1], [2, 0, 1, 1]]), [0.3, 0.7]
    values = [inference.solve_first_exit(passive, cost, [0, 1]).value for cost in costs]
    expected = solve_linear_bellman(passive, -np.log(weights @ np.exp(-costs)), [0, 1])
    assert_allclose(inference.compose_tasks(values, weights), expected)


@pytest.mark.parametrize("cost_shape", [(4,), (3, 4)])
def test_finite_horizon_matches_backward_recursion(rng, cost_shape):
    passive, running_cost = draw_distributions(rng, 4, 4), rng.uniform(size=cost_shape)
    expected = [rng.uniform(size=4)]
    for cost in np.broadcast_to(running_cost, (3, 4))[::-1]:
        expected.insert(0, cost - np.log(passive @ np.exp(-expected[0])))
    assert_allclose(inference.solve_finite_horizon(passive, 3, running_cost, expected[-1]), expected)


def test_average_cost_matches_the_principal_eigenpair(rng):
    passive, cost = draw_distributions(rng, 6, 6), rng.uniform(size=6)
    eigenvalues, eigenvectors = np.linalg.eig(np.exp(-cost)[:, None] * passive)
    principal = np.argmax(eigenvalues.real)
    expected = -np.log(np.abs(eigenvectors[:, principal]))
    solution = inference.solve_average_cost(passive, cost)
    assert solution.cost_per_step == pytest.approx(-np.log(eigenvalues[principal].real))
    assert_allclose(solution.value, expected - expected.min(), atol=1e-9)


def test_grid_is_indexed_by_row_and_its_goals_by_x_and_y():
    cost = np.full((3, 5), 1000.0)
    cost[:2, 2] = np.inf
    value = inference.solve_grid(cost, [(4, 0)]).value
    move_counts = [[8, 7, np.inf, 1, 0], [7, 6, np.inf, 2, 1], [6, 5, 4, 3, 2]]
    assert_array_equal(np.round(value / 1000), move_counts)
    assert_allclose(inference.solve_first_exit(*inference.make_grid_problem(cost, [(4, 0)])).value, value.ravel())


def test_too_few_iterations_are_reported():
    convergence = inference.solve_grid(np.full((30, 30), 1e-3), [(0, 0)], max_iterations=1).convergence
    assert (convergence.converged, convergence.iterations) == (False, 1)


@pytest.mark.parametrize(("sampling", "tolerance"), [("greedy", 1e-3), ("passive", 0.05)])
def test_z_learning_approaches_the_exact_values(sampling, tolerance):
    learner = inference.ZLearner(CHAIN, CHAIN_COST, [0], sampling=sampling, seed=3)
    learner.simulate(100_000)
    assert_allclose(learner.solution().value, solve_linear_bellman(CHAIN, CHAIN_COST, [0]), atol=tolerance)


def test_z_learner_counts_the_transitions_of_all_threads():
    learner = inference.ZLearner(CHAIN, CHAIN_COST, [0])
    learner.observe(1, 0)
    assert learner.solution().value[1] == pytest.approx(0.2)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(learner.simulate, [20_000] * 20))
    assert learner.solution().convergence.iterations == 400_001


def test_kl_control_matches_enumeration(rng):
    problem = draw_horizon_problem(rng, 4, start=1)
    weights = np.zeros((4, 4))
    for path, weight in enumerate_paths(*problem):
        weights[range(4), path] += weight
    solution = inference.solve_kl_control(*problem)
    assert solution.cost == pytest.approx(-np.log(weights[0].sum()))
    assert solution.value[0, 1] == pytest.approx(solution.cost)
    assert_allclose(solution.marginals, weights / weights[0].sum())


def test_forbidden_paths_give_no_marginals():
    problem = (CHAIN, 2, ZEROS, [np.inf] * 3, 1)
    single = inference.solve_kl_control(*problem)
    assert (single.cost, single.marginals.shape) == (np.inf, (0, 3))
    multiple = inference.solve_multi_agent([inference.Agent(*problem)], [])
    assert (multiple.cost, multiple.marginals) == (np.inf, [])


def test_belief_propagation_matches_enumeration_without_loops(rng):
    problems = [draw_horizon_problem(rng, 3, start=0), draw_horizon_problem(rng, 2, start=1)]
    joint_cost = np.array([[1.5, 0], [0, 1.5], [np.inf, 0]])
    weights = np.zeros((4, 3, 2))
    for (first, first_weight), (second, second_weight) in itertools.product(*(enumerate_paths(*p) for p in problems)):
        weights[range(4), first, second] += first_weight * second_weight * np.exp(-joint_cost[first[2], second[2]])
    interaction = inference.Interaction(0, 1, steps=[2], costs=[*inference.collision_costs(2, 1.5), (2, 0, np.inf)])
    solution = inference.solve_multi_agent([inference.Agent(*problem) for problem in problems], [interaction])
    total = weights[0].sum()
    assert solution.convergence.converged
    assert solution.cost == pytest.approx(-np.log(total))
    assert_allclose(solution.marginals[0], weights.sum(axis=2) / total, atol=1e-7)
    assert_allclose(solution.marginals[1], weights.sum(axis=1) / total, atol=1e-7)


@pytest.mark.parametrize("backup", ["soft_bellman", "exact_inference"])
def test_max_ent_horizon_matches_backward_recursion(rng, backup):
    dynamics, reward, value = draw_distributions(rng, 4, 2, 4), rng.normal(size=(4, 2)), rng.normal(size=4)
    policy = inference.solve_max_ent_horizon(dynamics, reward, 3, temperature=0.5, backup=backup, final_value=value)
    for decision in reversed(range(3)):
        future = dynamics @ value if backup == "soft_bellman" else 0.5 * np.log(dynamics @ np.exp(value / 0.5))
        action_value = reward + future
        value = 0.5 * np.log(np.exp(action_value / 0.5).sum(axis=1))
        assert_allclose(policy.value[decision], value)
        assert_allclose(policy.action_value[decision], action_value)
        assert_allclose(policy.probability[decision], np.exp((action_value - value[:, None]) / 0.5))


def test_max_ent_discounted_matches_value_iteration(rng):
    dynamics, reward = draw_distributions(rng, 4, 3, 4), rng.normal(size=(4, 3))
    reward[1, 2] = -np.inf
    value = np.zeros(4)
    for _ in range(400):
        value = 2 * np.log(np.exp((reward + 0.9 * dynamics @ value) / 2).sum(axis=1))
    solution = inference.solve_max_ent_discounted(dynamics.reshape(12, 4), reward, 0.9, temperature=2)
    assert_allclose(solution.policy.value, value)
    assert solution.policy.probability[1, 2] == 0
    assert solution.error_bound < 1e-8


def test_tour_matches_enumeration(rng):
    distances = rng.uniform(size=(7, 7))
    tours = [[0, *rest] for rest in itertools.permutations(range(1, 7))]
    lengths = [distances[tour, np.roll(tour, -1)].sum() for tour in tours]
    result = inference.minimise_tour(distances)
    assert result.best.tolist() == tours[np.argmin(lengths)]
    assert result.best_cost == pytest.approx(min(lengths))
    assert result.transitions.shape == (7, 7)


def test_primitive_without_force_is_a_critically_damped_spring():
    positions = inference.roll_out(inference.Dmp([0], [1], np.zeros((1, 5)), steps=5000, damping=20))
    time = np.linspace(0, 1, 5001)
    assert_allclose(positions[:, 0], 1 - (1 + 10 * time) * np.exp(-10 * time), atol=1e-3)


def test_fitted_primitive_reproduces_its_demonstration():
    time = np.linspace(0, 1, 101)
    demonstration = np.column_stack([3 * time**2 - 2 * time**3, np.sin(np.pi * time) ** 2])
    fit = inference.fit_dmp(demonstration, kernels=20)
    errors = inference.roll_out(fit.dmp) - demonstration
    assert fit.dmp.weights.shape == (2, 20)
    assert np.abs(errors).max() < 0.02
    assert fit.error == pytest.approx(np.sqrt(np.mean(errors**2)))


UNIFORM_DYNAMICS = np.full((3, 2, 3), 1 / 3)
ZERO_REWARD = np.zeros((3, 2))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (inference.TransitionMatrix, ([[0.5, 0.4]],), "matrix: row 0 sums to 0.9"),
        (inference.TransitionMatrix, ([[1, 0], [0, 0]],), "row 1 sums to 0"),
        (inference.TransitionMatrix, ([[np.nan, 1]],), "is nan"),
        (inference.TransitionMatrix, ([[1], [0.5, 0.5]],), "matrix is not a rectangular array"),
        (inference.TransitionMatrix, ([[]],), r"matrix has the shape \(1, 0\)"),
        (inference.TransitionMatrix, ([[1j]],), "matrix must hold real numbers"),
        (inference.TransitionMatrix, (np.ones((2, 3, 3)) / 3,), r"\(states, actions, states\)"),
        (inference.TransitionMatrix.from_csr, ([1], [0], [0, 2], 1), "start must rise"),
        (inference.TransitionMatrix.from_csr, ([1], [0], [], 1), "rows"),
        (inference.TransitionMatrix.from_csr, ([1], [4], [0, 1], 2), "is 4; it must be from 0 to 1"),
        (inference.solve_first_exit, (CHAIN[:2], ZEROS, [0]), "passive is 2 x 3"),
        (inference.solve_first_exit, (CHAIN, [0, 1], [0]), "cost has 2 entries"),
        (inference.solve_first_exit, (CHAIN, [ZEROS], [0]), r"cost has the shape \(1, 3\)"),
        (inference.solve_first_exit, (CHAIN, ZEROS, [3]), "terminal state is 3"),
        (inference.solve_first_exit, (CHAIN, ZEROS, [0.5]), "terminals holds the index 0.5"),
        (inference.solve_first_exit, (CHAIN, ZEROS, [2**40]), "not a 32-bit integer"),
        (inference.solve_first_exit, (CHAIN, ZEROS, [True, False, False]), "terminals is a boolean mask"),
        (inference.solve_finite_horizon, (CHAIN, 3, [ZEROS, ZEROS], ZEROS), "running_cost has 2 rows"),
        (inference.solve_finite_horizon, (CHAIN, 3, 1.0, ZEROS), r"running_cost has the shape \(\)"),
        (inference.solve_average_cost, (CHAIN, ZEROS), "reach"),
        (inference.bellman_backup, (CHAIN, ZEROS, [0]), "next_value has 1 entries"),
        (inference.optimal_transitions, (CHAIN, []), "next_value has 0 entries"),
        (inference.compose_tasks, ([ZEROS], [1, 1]), "weights"),
        (inference.compose_tasks, ([[]], [1]), "values|weights"),
        (inference.solve_grid, ([[1, 1]], (0, 0)), r"goals has the shape \(2,\), but must be \(n, 2\)"),
        (inference.solve_grid, ([[1, 1]], [(0, 1)]), "goal's y is 1"),
        (inference.solve_grid, ([[]], [(0, 0)]), "width is 0"),
        (inference.solve_kl_control, (CHAIN, 2, ZEROS, ZEROS, -1), "start is -1"),
        (inference.solve_multi_agent, ([], []), "agents"),
        (inference.Interaction, (0, 1, [1], [(0, 1)]), r"costs has the shape \(1, 2\)"),
        (inference.solve_max_ent_horizon, (UNIFORM_DYNAMICS, ZERO_REWARD.T, 1), r"reward has the shape \(2, 3\)"),
        (inference.solve_max_ent_horizon, (UNIFORM_DYNAMICS, np.zeros((3, 3)), 1), "reward has 9 entries"),
        (inference.solve_max_ent_horizon, (UNIFORM_DYNAMICS, ZERO_REWARD, 0), "decisions is 0"),
        (inference.solve_max_ent_discounted, (UNIFORM_DYNAMICS, ZERO_REWARD, 1), "discount is 1"),
        (inference.minimise_tour, (np.ones((2, 3)),), r"distances has the shape \(2, 3\)"),
        (inference.minimise_tour, (np.ones((0, 0)),), "distances|cities"),
        (inference.Dmp, ([0, 0], [1, 1], [[0]]), "weights"),
        (inference.fit_dmp, ([[0], [1]],), "length of the demonstration"),
    ],
)
def test_bad_input_raises_value_error(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_unknown_modes_raise_value_error():
    with pytest.raises(ValueError, match="sampling is 'best'"):
        inference.ZLearner(CHAIN, CHAIN_COST, [0], sampling="best")
    with pytest.raises(ValueError, match="backup is 'hard'"):
        inference.solve_max_ent_horizon(UNIFORM_DYNAMICS, ZERO_REWARD, 1, backup="hard")
