"""An agent for MiniGrid's empty room, which looks its observation up in a table that it plans."""

import gymnasium
import numpy as np

STEPS = [(1, 0), (0, 1), (-1, 0), (0, -1)]
GOAL, LAST = (4, 4), 4


class Planner:
    def __init__(self):
        room = gymnasium.make("minigrid:MiniGrid-Empty-Random-6x6-v0").unwrapped
        room.reset(seed=0)
        poses = [(x + 1, y + 1, facing) for x, y, facing in np.ndindex(LAST, LAST, 4)]
        values = dict.fromkeys(poses, 0.0)
        for _ in range(20):
            rows = {pose: [0.9 * values[after] for after in _after(*pose)] for pose in poses}
            values = {pose: 1.0 if pose[:2] == GOAL else max(rows[pose]) for pose in poses}
        self.table = {}
        for (x, y, facing), row in rows.items():
            room.agent_pos, room.agent_dir = (x, y), facing
            seen = np.concatenate([np.eye(4)[facing], room.gen_obs()["image"].ravel()])
            self.table[seen.astype(np.float32).tobytes()] = row

    def q_values(self, observations):
        return np.array([self.table[each.tobytes()] for each in observations])


def _after(x, y, facing):
    """Left, right, forward, and four actions that do nothing here."""
    ahead = np.clip(np.add((x, y), STEPS[facing]), 1, LAST).tolist()
    turns = [(x, y, (facing + turn) % 4) for turn in (-1, 1)]
    return [*turns, (*ahead, facing), *[(x, y, facing)] * 4]
