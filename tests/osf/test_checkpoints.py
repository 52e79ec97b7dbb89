import base64
import json
import os
import pickle
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

import osf
from osf import UserError
from osf.method.play import play
from osf.simulators.factory import make_simulator
from tests.osf.test_preprocessing import sb3_stack


def observations(agent, count=500):
    world, chance = make_simulator(agent.spec), np.random.default_rng(0)
    seen = [world.reset(0)]
    for action in chance.integers(len(world.action_names), size=count - 1):
        step = world.step(int(action))
        seen.append(world.reset(len(seen)) if step.game_over else step.observation)
    return np.stack(seen)


@pytest.fixture(scope="module")
def cartpole_zip(tmp_path_factory):
    path = tmp_path_factory.mktemp("agents") / "dqn-CartPole-v1.zip"
    DQN("MlpPolicy", "CartPole-v1", buffer_size=1, seed=0).save(path)
    return path


@pytest.mark.parametrize("algorithm", [DQN, QRDQN])
@pytest.mark.parametrize(
    ("env", "options"),
    [("CartPole-v1", {"net_arch": [16, 8], "activation_fn": nn.Tanh}), ("Pong", {})],
)
def test_q_values_equal_stable_baselines_own(algorithm, env, options, tmp_path):
    policy, their_env = ("CnnPolicy", sb3_stack(env)) if env == "Pong" else ("MlpPolicy", env)
    model = algorithm(policy, their_env, buffer_size=1, gamma=0.9, policy_kwargs=options, seed=0)
    model.save(tmp_path / "agent.zip")
    agent = osf.load_agent(tmp_path / "agent.zip", env)
    batch = observations(agent)
    with torch.no_grad():
        tensor = torch.as_tensor(batch)
        theirs = model.q_net(tensor) if algorithm is DQN else model.quantile_net(tensor).mean(1)
    np.testing.assert_allclose(agent.q_values(batch), theirs, atol=1e-6)
    assert agent.spec.gamma == 0.9


def cleanrl_network(pixels):
    layers = [nn.Linear(4, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 2)]
    if pixels:
        layers = [nn.Conv2d(4, 32, 8, 4), nn.ReLU(), nn.Conv2d(32, 64, 4, 2), nn.ReLU()]
        layers += [nn.Conv2d(64, 64, 3), nn.ReLU(), nn.Flatten()]
        layers += [nn.Linear(3136, 512), nn.ReLU(), nn.Linear(512, 6)]
    return nn.ModuleDict({"network": nn.Sequential(*layers)})


@pytest.mark.parametrize(
    ("env", "suffix", "preprocessing"),
    [
        ("CartPole-v1", "", "vector"),
        ("Pong", "", "cleanrl"),
        ("Pong", "#cleanrl-gymnasium1", "cleanrl-gymnasium1"),
    ],
)
def test_q_values_equal_a_cleanrl_network(env, suffix, preprocessing, tmp_path):
    model, path = cleanrl_network(env == "Pong"), tmp_path / "dqn.cleanrl_model"
    torch.save(model.state_dict(), path)
    agent = osf.load_agent(f"{path}{suffix}", env)
    batch = observations(agent, 100)
    with torch.no_grad():
        theirs = model["network"](torch.as_tensor(batch) / (255.0 if env == "Pong" else 1))
    np.testing.assert_allclose(agent.q_values(batch), theirs, atol=1e-6)
    assert agent.spec.preprocessing == preprocessing


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_nothing_is_unpickled(cartpole_zip, tmp_path):
    mark = tmp_path / "mark"
    with zipfile.ZipFile(cartpole_zip) as source, zipfile.ZipFile(tmp_path / "a.zip", "w") as copy:
        data = json.loads(source.read("data"))
        for value in data.values():
            if isinstance(value, dict) and ":serialized:" in value:
                value[":serialized:"] = base64.b64encode(pickle.dumps(LeavesAMark(mark))).decode()
        copy.writestr("data", json.dumps(data))
        copy.writestr("policy.pth", source.read("policy.pth"))
    assert osf.load_agent(tmp_path / "a.zip", "CartPole").spec.env == "CartPole-v1"
    torch.save({"network.0.weight": LeavesAMark(mark)}, tmp_path / "b.cleanrl_model")
    with pytest.raises(UserError, match="pickled objects"):
        osf.load_agent(tmp_path / "b.cleanrl_model", "CartPole")
    assert not mark.exists()


class OwnExtractor(FlattenExtractor):
    pass


def test_refusals_name_the_cause(cartpole_zip, tmp_path):
    PPO("MlpPolicy", "Pendulum-v1").save(tmp_path / "ppo.zip")
    (tmp_path / "jax.cleanrl_model").write_bytes(b"\x81\xa6params\x80")
    ram = gymnasium.make("ALE/Pong-v5", obs_type="ram")
    DQN("MlpPolicy", ram, buffer_size=1).save(tmp_path / "ram.zip")
    custom = {"features_extractor_class": OwnExtractor}
    DQN("MlpPolicy", "CartPole-v1", buffer_size=1, policy_kwargs=custom).save(tmp_path / "own.zip")
    content = cartpole_zip.read_bytes()
    for name in ("cut.zip", "cut.safetensors"):
        (tmp_path / name).write_bytes(content[: len(content) // 2])
    for reference, env, cause in [
        (tmp_path / "ppo.zip", "CartPole", "trained on the actions Box"),
        (tmp_path / "jax.cleanrl_model", "CartPole", "JAX"),
        (tmp_path / "ram.zip", "Pong", "bare RAM.*file.py:make_env"),
        (tmp_path / "own.zip", "CartPole", "custom network.*OwnExtractor.*file.py:load"),
        (tmp_path / "cut.zip", "CartPole", "truncated"),
        (tmp_path / "cut.safetensors", "CartPole", "truncated"),
        (tmp_path / "absent.zip", "CartPole", "no agent file"),
        (cartpole_zip, "MountainCar", "does not fit MountainCar-v0"),
        (cartpole_zip, "Pong", "does not fit Pong"),
        (cartpole_zip, None, "does not name its environment"),
        ("pong-strong", "Breakout", "it plays Pong"),
        ("pong-strnog", None, "Did you mean 'pong-strong'"),
    ]:
        with pytest.raises(UserError, match=cause):
            osf.load_agent(reference, env)


def test_any_object_with_q_values_is_an_agent(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "class Swing:\n"
        "    def q_values(self, batch):\n"
        "        return np.outer(batch[:, 1], [-1, 0, 1])\n"
        "class Broken:\n"
        "    def q_values(self, batch):\n"
        "        return 1 / 0\n"
    )
    agent = osf.load_agent("mine.py:Swing", "MountainCar", folder=tmp_path)
    assert osf.explain(agent, 0.01, state=[-0.5, 0.01]).hold.action == 2
    with pytest.raises(UserError, match="line 7: ZeroDivisionError"):
        osf.load_agent("mine.py:Broken", "MountainCar", folder=tmp_path)


@pytest.fixture
def stand_in_hub(cartpole_zip):
    content, commit = cartpole_zip.read_bytes(), "a" * 40
    files = [cartpole_zip.name, "train_eval_metrics.zip", "README.md"]
    listing = [{"type": "file", "path": name, "size": 1, "oid": commit} for name in files]

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path, body = self.path.partition("?")[0], None
            if path == "/api/models/lab/cartpole/tree/main":
                body = json.dumps(listing).encode()
            if path.startswith("/lab/cartpole/resolve/") and path.endswith(cartpole_zip.name):
                body = content
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", commit)
            if path.startswith("/lab/cartpole/") and not body:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("ETag", '"weights"')
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            return body or b""

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_hub_references(stand_in_hub, cartpole_zip, tmp_path):
    script = (
        "import sys, pathlib, osf.agents.sources as sources\n"
        "for reference in sys.argv[1:]:\n"
        "    print(sources.agent_file(reference, None, pathlib.Path()))"
    )
    references = ["hf://lab/cartpole", f"hf://lab/cartpole/{cartpole_zip.name}", "hf://lab/absent"]
    # The client reads its endpoint on import, so it needs a process of its own.
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith("HF_")}
    environment |= {"HF_ENDPOINT": stand_in_hub, "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
    done = subprocess.run(
        [sys.executable, "-c", script, *references], env=environment, capture_output=True, text=True
    )
    found, named = done.stdout.splitlines()
    assert found == named
    fetched, original = (osf.load_agent(path, "CartPole") for path in (found, cartpole_zip))
    assert play(fetched, [0]) == play(original, [0])
    assert "UserError: Could not fetch hf://lab/absent" in done.stderr
