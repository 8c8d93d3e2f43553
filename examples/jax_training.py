"""A few steps of gradient descent in JAX.

gpuwait record -- python jax_training.py
"""

import jax
import jax.numpy as jnp


def loss(weights: jax.Array, inputs: jax.Array) -> jax.Array:
    return jnp.mean((jnp.tanh(inputs @ weights) - inputs) ** 2)


def step(weights: jax.Array, inputs: jax.Array) -> jax.Array:
    return weights - 0.1 * jax.grad(loss)(weights, inputs)


def main() -> None:
    inputs = jax.random.normal(jax.random.key(1), (1024, 1024))
    weights = jnp.zeros((1024, 1024))
    compiled = jax.jit(step)
    for _ in range(200):
        weights = compiled(weights, inputs)
    print(f"{float(loss(weights, inputs)):.4f}")


if __name__ == "__main__":
    main()
