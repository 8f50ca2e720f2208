"""A Gymnasium vector environment, in which each of many soft fingers pulls its tendon to reach a height.

Usage: finger_environment.py [--fingers 1024]    (needs gymnasium)
"""

import argparse
from typing import Any

import numpy as np
from blocks import block
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

import tetfem

Array = NDArray[Any]
LENGTH, WIDTH = 0.06, 0.015  # m
FRAME, EPISODE = 0.02, 0.8  # s
MOST_TENSION = 1.0  # N


def finger() -> tetfem.Model:
    mesh = block((12, 3, 3), (LENGTH, WIDTH, WIDTH))
    tendon = [(x, WIDTH / 2, 0.85 * WIDTH) for x in np.linspace(0, LENGTH, 13)]
    setup = tetfem.Setup(
        materials=[tetfem.Material(young=6e4, poisson=0.45)],
        supports=[tetfem.Support(mesh.nodes[:, 0] == 0)],
        cables=[tetfem.Cable(tendon, tension=0)],
        probes=[tetfem.Probe((LENGTH, WIDTH / 2, WIDTH / 2), name="tip")],
        analysis=tetfem.Analysis("dynamic", damping=80),
    )
    return tetfem.Model(mesh, setup)


class Fingers(VectorEnv[Array, Array, Array]):
    """An action is a share of the most tension. An observation is the tip's rise and its target, over the length."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, count: int) -> None:
        self.num_envs = count
        self.single_action_space, self.single_observation_space = Box(0, 1, (1,)), Box(-2, 2, (2,))
        self.action_space = batch_space(self.single_action_space, count)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.batch = tetfem.Batch(finger(), count)
        self.targets = np.zeros(count)
        self.ended = np.zeros(count, bool)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.ended[:] = False
        self.batch.set_material(0, young=self.np_random.uniform(4e4, 8e4, self.num_envs))
        return self._restart(~self.ended), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        self.batch.set_load("cable[0].tension", MOST_TENSION * np.clip(actions, 0, 1))
        self.batch.advance(FRAME)
        seen = self._restart(self.ended)
        rewards = np.where(self.ended, 0, -np.abs(seen[:, 0] - seen[:, 1]))
        terminated = self.batch.statuses() != "running"
        truncated = self.batch.read("time") > EPISODE - FRAME / 2
        self.ended = terminated | truncated
        return seen, rewards, terminated, truncated, {}

    def _restart(self, mask: Array) -> Array:
        self.batch.reset(mask)
        self.targets[mask] = self.np_random.uniform(0.05, 0.2, mask.sum())
        return np.column_stack([self.batch.read("probes")[:, 0, 2] / LENGTH, self.targets]).astype(np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fingers", type=int, default=64)
    fingers = Fingers(parser.parse_args().fingers)
    seen, _ = fingers.reset(seed=1)
    actions = np.zeros((fingers.num_envs, 1))
    while not fingers.ended.all():
        actions += 0.5 * (seen[:, 1:] - seen[:, :1])  # an integral controller stands in for a policy
        seen, rewards, *_ = fingers.step(actions)
    print(f"The worst finger ends {-1000 * LENGTH * rewards.min():.3f} mm from its target.")


if __name__ == "__main__":
    main()
