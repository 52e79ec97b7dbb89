"""From loaded agents to a manifest: pick the states, draw the clips, and audit the result."""

from typing import Any

from osf.workers import Progress
from stimuli.audit import audit
from stimuli.bundle import (
    AgentRecord,
    Arm,
    ChoiceItem,
    ExplainedItem,
    Manifest,
    PredictionTrial,
    StimulusSet,
    ToleranceTrial,
)
from stimuli.cache import Cache, versions
from stimuli.cast import Cast
from stimuli.design import Condition
from stimuli.episodes import Episodes
from stimuli.guessing import guessing_baselines
from stimuli.lineup import Lineup, line_up
from stimuli.picking import Moment, Place
from stimuli.rendering import Clips, Renderer
from stimuli.returns import Returns, measure_returns
from stimuli.trials import answer_at, answer_values, previous_answer, tolerance_cells


def build(cast: Cast, cache: Cache, progress: Progress) -> Manifest:
    """The clips are left in the cache, under their ids."""
    design = cast.design
    returns = measure_returns(cast, cache, progress)
    episodes = Episodes(cast, cache, progress)
    lineup = line_up(episodes, [best for best, _ in returns.truths])
    clips = _draw(episodes, lineup, cache, progress)
    sets = [_stimulus_set(episodes, lineup, n, returns, clips) for n in range(design.sets)]
    return Manifest(
        env=cast.inputs.env,
        agent=design.agent,
        agents=[
            AgentRecord(
                name=name,
                observation=player.agent.spec.observation,
                sha256=player.sha256,
                mean_return=returns.by_agent[name].mean,
                interval=returns.by_agent[name][1:],
                episodes=design.return_episodes,
            )
            for name, player in cast.players.items()
        ],
        conditions=[
            Arm(
                name=condition.name,
                selection=condition.selection,
                explainer=condition.explainer.rpartition(":")[2],
                delta=lineup.deltas[design.agent].by_condition[condition.name],
            )
            for condition in design.conditions
        ],
        answers=lineup.question.answers,
        stochastic=cast.stochastic,
        sets=sets,
        baselines=guessing_baselines(sets, lineup.question.answers),
        audit=audit(cast, lineup, sets, returns, clips),
        settings=design.without_wording(),
        inputs=cast.inputs.key,
        versions=versions(),
    )


def _draw(episodes: Episodes, lineup: Lineup, cache: Cache, progress: Progress) -> Clips:
    renderer = Renderer(episodes, cache)
    keys: dict[tuple[Place, str | None], str] = {}
    for each in lineup.sets:
        for place in each.trials():
            kind = "tolerance" if place in each.tolerance else "prediction"
            keys[place, None] = renderer.order_trial(place.moment, kind)
        tested = each.picker.tested_looks()
        for condition in episodes.cast.design.conditions:
            for place in each.explained(condition.selection):
                delta = lineup.deltas[place.pool.player.name].by_condition[condition.name]
                order = renderer.order_explanation(place.moment, condition, delta, tested)
                keys[place, condition.name] = order
    renderer.run(progress)
    return {where: renderer[key] for where, key in keys.items()}


def _stimulus_set(
    episodes: Episodes, lineup: Lineup, number: int, returns: Returns, clips: Clips
) -> StimulusSet:
    cast, design, places = episodes.cast, episodes.cast.design, lineup.sets[number]

    def common(place: Place, condition: str | None = None) -> dict[str, Any]:
        return {
            "id": place.moment.id,
            "agent": place.pool.player.name,
            "episode": episodes.seed(place.moment.source),
            "step": place.moment.step,
            "clip": clips[place, condition].clip,
        }

    def answer(moment: Moment) -> str:
        return answer_at(cast.explained, episodes[moment.source], moment.step)

    def prediction(place: Place) -> PredictionTrial:
        state = episodes[place.moment.source], place.moment.step
        values = answer_values(cast.explained, *state)
        return PredictionTrial(
            **common(place),
            answer=answer(place.moment),
            previous=previous_answer(cast, *state),
            q_values={offered: values[offered] for offered in lineup.question.answers},
        )

    def explained(some: list[Place], condition: Condition) -> list[ExplainedItem]:
        return [
            ExplainedItem(
                **common(place, condition.name),
                caption=clips[place, condition.name].caption,
                measures=clips[place, condition.name].measures | _losses(place.moment),
            )
            for place in some
        ]

    return StimulusSet(
        id=f"set{number + 1}",
        teaching={c.name: explained(places.teaching[c.selection], c) for c in design.conditions},
        practice=prediction(places.practice),
        prediction=[prediction(place) for place in places.prediction],
        tolerance=[
            ToleranceTrial(
                **common(place), action=answer(place.moment), seconds=length, answer=verdict
            )
            for place, (length, verdict) in zip(
                places.tolerance, tolerance_cells(episodes), strict=True
            )
        ],
        choices=[
            ChoiceItem(
                id=f"set{number + 1}-choice{index + 1}",
                agents=design.choices[index].agents,
                best=best,
                difficulty=difficulty,
                shown={
                    c.name: {
                        name: explained(some, c)
                        for name, some in places.choices[index][c.selection].items()
                    }
                    for c in design.conditions
                },
            )
            for index, (best, difficulty) in enumerate(returns.truths)
        ],
    )


def _losses(moment: Moment) -> dict[str, float]:
    return {} if moment.visible_losses is None else {"visible_losses": moment.visible_losses}
