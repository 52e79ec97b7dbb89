"""What each shipped game's player does, read from the game's state and not from our pictures."""

import numpy as np

from osf.simulators.factory import borrowed_simulators

# The RAM addresses of the player's x and y.
ADDRESSES = {
    "Pong": (None, 51),
    "Breakout": (72, None),
    "MsPacman": (10, 16),
    "Seaquest": (70, 97),
    "SpaceInvaders": (28, None),
}
STILL_ANSWERS = {"stay", "shoot-up", "shoot-sideways"}


def agrees(spec, episode, step, steps, answer):
    """Whether the agent's next steps show this answer."""
    own = [episode.action(step + n) for n in range(steps)]
    with borrowed_simulators(spec, 1) as [world]:

        def after(actions, read):
            episode.seek(world, step)
            for action in actions:
                world.step(action)
            return np.array(read(world), float)

        if spec.env == "MountainCar-v0":
            push = after(own, _observed)[0] - after([1] * steps, _observed)[0]
            return answer == ("coast" if abs(push) < 0.01 else "right" if push > 0 else "left")
        if "highway" in spec.env:
            lane, speed = after(own, _driving) - after([], _driving)
            changed = {"left": -lane, "right": lane, "faster": speed, "slower": -speed}
            return changed[answer] > 0 if answer in changed else lane == speed == 0
        x, y = after(own, _place(spec.env)) - after([], _place(spec.env))
    if max(abs(x), abs(y)) <= 4:
        return answer in STILL_ANSWERS
    across, along = ("left", "right")[int(x > 0)], ("up", "down")[int(y > 0)]
    return answer == (across if abs(x) > abs(y) else along)


def _observed(world):
    return world.snapshot().observation


def _driving(world):
    car = world._live.env.unwrapped.vehicle
    return car.target_lane_index[2], car.target_speed


def _place(game):
    def in_ram(world):
        return [0 if at is None else world._ale.getRAM()[at] for at in ADDRESSES[game]]

    def cannon(world):  # Assault keeps it in the console's own code for positions.
        return np.nonzero((world.frame()[183:186] == (162, 162, 42)).all(axis=2))[1].mean(), 0

    return in_ram if game in ADDRESSES else cannon
