"""A JAX loop with one trouble, named after the reason that gpuwait gives it.

gpuwait record -- python in_jax.py healthy|compile|launch_bound|sync
"""

import sys

import jax
import jax.numpy as jnp


def layers(weights: jax.Array, state: jax.Array) -> jax.Array:
    for _ in range(8):
        state = jnp.tanh(state @ weights)
    return state


def relax(state: jax.Array) -> jax.Array:
    return jnp.tanh(state) * 0.5 + jnp.cumsum(state, axis=1) * 1e-4


def main(trouble: str) -> None:
    size = 64 if trouble == "launch_bound" else 2048 if trouble == "sync" else 4096
    state = weights = jax.random.normal(jax.random.key(1), (size, size))
    step = layers if trouble == "launch_bound" else jax.jit(layers)
    for number in range(12 if trouble == "compile" else 200):
        if trouble == "compile":  # each new shape is compiled anew
            jax.jit(relax)(state[: 1024 + number]).block_until_ready()  # compile
            continue
        state = step(weights, state)
        if trouble == "sync" and not jnp.isfinite(state).all():  # sync
            sys.exit("diverged")
    state.block_until_ready()


if __name__ == "__main__":
    main(sys.argv[1])
