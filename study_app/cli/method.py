"""Commands for the method itself: agents, train, explain and sweep."""

from pathlib import Path
from typing import Annotated

import typer

from study_app.cli.progress import progress_display

commands = typer.Typer()


@commands.command()
def train(
    env: Annotated[str, typer.Option(help="An Atari game or a Gymnasium id.")] = "Pong",
    out: Annotated[Path | None, typer.Option(help="Folder for the agents [agents/ENV].")] = None,
    steps: Annotated[int | None, typer.Option(min=100, help="Steps to learn from.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    pixels: Annotated[bool, typer.Option(help="Learn from the screen, not from RAM.")] = False,
    episodes: Annotated[int, typer.Option(min=1, help="Games to measure each agent on.")] = 30,
    device: str = "cpu",
) -> None:
    """Train a DQN, and keep a weak, a middling and a strong checkpoint."""
    from osf.agents.card import read_card
    from osf.agents.training import train as train_agents

    with progress_display() as progress:
        graded = train_agents(
            env,
            out or Path("agents") / env,
            steps=steps,
            seed=seed,
            pixels=pixels,
            episodes=episodes,
            device=device,
            progress=progress,
        )
    for path in graded.values():
        print(f"{path}: mean return {read_card(path).mean_return:.1f} over {episodes} episodes")
