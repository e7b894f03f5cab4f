"""MPPI in JAX: one jitted update, with `scan` over the steps and `vmap` over the samples."""

import jax
import jax.numpy as jnp
import numpy as np

from .problems import TEMPERATURE, Array, Problem, Vector


class JaxMppi:
    def __init__(self, kind: type[Problem], samples: int, horizon: int, unroll: int) -> None:
        self.problem = kind(jnp, jnp.asarray)
        self.shape = (horizon, len(kind.sigma), samples)  # samples last, so that each step reads whole rows
        self.unroll = unroll
        self.memory = (jnp.zeros(self.shape[:2]), jax.random.PRNGKey(1))
        self.update = jax.jit(self.improve, donate_argnums=0)

    def rollout_cost(self, state: Array, controls: Array) -> Array:
        def advance(carry: tuple[Vector, Array], u: Array) -> tuple[tuple[Vector, Array], None]:
            x = self.problem.step(carry[0], tuple(u))
            return (x, carry[1] + self.problem.cost(x)), None

        (_, total), _ = jax.lax.scan(advance, (tuple(state), jnp.float32(0)), controls, unroll=self.unroll)
        return total

    def improve(self, memory: tuple[Array, Array], state: Array) -> tuple[tuple[Array, Array], Array]:
        plan, key = memory
        key, draw = jax.random.split(key)
        sigma, limit = jnp.array(self.problem.sigma)[:, None], jnp.array(self.problem.limit)[:, None]
        noise = sigma * jax.random.normal(draw, self.shape)
        controls = jnp.clip(plan[..., None] + noise, -limit, limit)
        costs = jax.vmap(self.rollout_cost, (None, 2))(state, controls)
        plan += noise @ jax.nn.softmax(-costs / TEMPERATURE)
        command = jnp.clip(plan[0], -limit[:, 0], limit[:, 0])
        return (jnp.concatenate([plan[1:], jnp.zeros_like(plan[:1])]), key), command

    def command(self, state: Array) -> Array:
        self.memory, command = self.update(self.memory, state)
        return np.asarray(command)

    def cost_of(self, state: Array, controls: Array) -> float:
        return float(jax.jit(self.rollout_cost)(state, controls))
