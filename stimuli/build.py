"""The pipeline: record episodes, select states, render clips, make the tasks' pages, and audit."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name

from osf.agents.misfits import shortfall
from osf.workers import Progress
from stimuli.audit.checks import audit
from stimuli.bundle import AgentRecord, Arm, Finding, Manifest, StimulusSet, TaskPages
from stimuli.cache import Cache, versions
from stimuli.explainers.loading import ArmExplainer, load_explainer
from stimuli.inputs import blame
from stimuli.record.recorder import Pool, Probes, Recorder
from stimuli.record.returns import measure_returns
from stimuli.record.setup import Setup, load_setup
from stimuli.render.renderer import RenderedClips, Renderer
from stimuli.select.picking import Picker, Slot, apply_vetoes, fill_slots
from stimuli.settings import SELECTIONS, TASKS, SettingError, StimuliSettings
from stimuli.tasks.shortages import equal_slots, shortage_note
from stimuli.tasks.task import Needs, Recordings, Task

MAX_CLIP_STEPS = 1_000
SlotsByTask = dict[Task, list[list[Slot]]]
"""Each task's slots, by stimulus set."""


def task_needs(settings: StimuliSettings) -> dict[str, Needs]:
    return {name: resolve_name(task).needs(settings) for name, task in TASKS.items()}


def load(settings: StimuliSettings, folder: Path) -> tuple[Setup, list[ArmExplainer]]:
    """Load and check everything, before any long work starts."""
    setup, arms = load_setup(settings, folder), []
    agents = [player.agent for player in setup.players.values()]
    for number, condition in enumerate(settings.conditions):
        with blame("conditions", number, "explainer"):
            arms.append(load_explainer(condition, folder, agents))
    for task in TASKS.values():
        resolve_name(task).check(setup)
    steps = setup.pace.lead_in + max(setup.pace.follow, _longest_hold(setup))
    if steps > min(MAX_CLIP_STEPS, settings.episode_steps - 1):
        raise SettingError(
            ("clips",),
            f"A clip would span {steps} steps. That must be under episode_steps, and "
            f"{MAX_CLIP_STEPS} at most. Shorten or slow the clips.",
        )
    return setup, arms


def build_manifest(
    setup: Setup, arms: list[ArmExplainer], cache: Cache, progress: Progress
) -> Manifest:
    """The clips are left in the cache, under their ids."""
    recordings = _plan_recordings(setup, arms, cache, progress)
    tasks = [resolve_name(task)(name, recordings) for name, task in TASKS.items()]
    recordings.recorder.extend(list(recordings.recorder.tiers))
    asked, pickers = _select(tasks, recordings)
    slots = {task: equal_slots(task, by_set) for task, by_set in asked.items()}
    notes = [*_setup_notes(recordings), *(shortage_note(t, asked[t], slots[t]) for t in asked)]
    used = {slot for by_set in slots.values() for own in by_set for slot in own}
    renderer = Renderer(setup, recordings.recorder, cache)
    for picker in pickers:
        renderer.add([slot for slot in picker.slots if slot in used], arms, recordings.deltas)
    clips = renderer.run(progress)

    pages: dict[Task, list[TaskPages]] = {}
    for task, by_set in slots.items():
        if not by_set[0]:
            continue
        names = {"label": task.label, "noun": task.noun}
        pages[task] = [task.pages(own, clips).model_copy(update=names) for own in by_set]
    sets = [
        StimulusSet(id=f"set{n + 1}", tasks={task.name: pages[task][n] for task in pages})
        for n in range(len(pickers))
    ]
    baselines = {task.name: scores for task in pages if (scores := task.guessing(pages[task]))}
    findings = [finding for task in pages for finding in task.balance(pages[task])]
    findings += [Finding(check=f"guessing: {name}", figures=baselines[name]) for name in baselines]
    offered = (key for t in sets[0].trials() for key, phrase in t.options.items() if not phrase)
    return Manifest(
        env=setup.inputs.env,
        agent=setup.settings.agent,
        agents=[_agent_record(name, recordings) for name in setup.players],
        conditions=[_arm_record(arm, recordings, clips) for arm in arms],
        answers=list(dict.fromkeys(offered)),
        stochastic=setup.stochastic,
        turn_based=setup.game.turn_based,
        sets=sets,
        baselines=baselines,
        audit=audit(recordings, sets, clips, findings),
        notes=list(filter(None, notes)),
        replaced={
            vetoed: slot.state.id if slot in used else ""
            for picker in pickers
            for slot in picker.slots
            for vetoed in slot.vetoed
        },
        settings=setup.as_written.without_wording(),
        fitted=setup.settings.without_wording() if setup.game.fit_defaults else {},
        stated=setup.as_written.stated() if setup.game.fit_defaults else {},
        inputs=setup.inputs.key,
        versions=versions(),
    )


def _longest_hold(setup: Setup) -> int:
    needs = task_needs(setup.settings).values()
    longest = max((seconds for each in needs for seconds in each.hold_seconds), default=0)
    return max(setup.pace.steps(longest), setup.pace.moment)


def _plan_recordings(
    setup: Setup, arms: list[ArmExplainer], cache: Cache, progress: Progress
) -> Recordings:
    settings, needs = setup.settings, task_needs(setup.settings).values()
    kinds = {arm.selection: resolve_name(SELECTIONS[arm.selection]) for arm in settings.conditions}
    pools = [
        Pool(number, purpose, setup.players[name])
        for number in range(settings.sets)
        for each in needs
        for purpose, name in each.episodes
    ]
    needs_features = any(kind.needs_features for kind in kinds.values())
    probes = Probes(
        test_horizon=_longest_hold(setup),
        holds_in_tests=any(each.hold_seconds and each.scored_items for each in needs),
        nominators=list({each: None for kind in kinds.values() for each in kind.nominators}),
        features=needs_features or any(arm.compares_states for arm in arms),
    )
    recorder = Recorder(setup, pools, probes, cache, progress)
    selections = [kind(name, setup, recorder) for name, kind in kinds.items()]
    return Recordings(setup, recorder, selections, measure_returns(setup, cache, progress))


def _select(tasks: Sequence[Task], recordings: Recordings) -> tuple[SlotsByTask, list[Picker]]:
    settings, pace, pickers = recordings.setup.settings, recordings.setup.pace, []
    slots = {task: [task.slots(n) for n in range(settings.sets)] for task in tasks}
    # Trials come first, and then each selection, so that adding a condition changes no other.
    order = [None, *(selection.name for selection in recordings.selections)]
    for number in range(settings.sets):
        own = [slot for by_set in slots.values() for slot in by_set[number]]
        own.sort(key=lambda slot: order.index(slot.selection))
        pickers.append(
            Picker(own, recordings.recorder, pace, pace.steps(settings.teaching.spacing))
        )
    fill_slots(pickers, recordings.recorder, may_concede=not settings.strict)
    apply_vetoes(pickers, recordings.recorder, settings.veto, may_concede=not settings.strict)
    return {task: by_set for task, by_set in slots.items() if by_set[0]}, pickers


def _setup_notes(recordings: Recordings) -> Iterator[str]:
    setup = recordings.setup
    for name, player in setup.players.items():
        yield shortfall(player.agent, name, recordings.returns[name]) or ""
    if setup.settings.reward_aware and not setup.as_written.reward_aware:
        yield (
            "Rewards on the way are so large here that the paper's gap would mostly give false "
            "captions, so limits are placed by the reward-aware gap. State reward_aware = true to "
            "accept that, or false to keep to the few states where both gaps agree."
        )
    if unnamed := [each for each in setup.explained.answers if each not in setup.game.labels]:
        yield (
            f"Participants read actions as '{setup.game.label(unnamed[0]).doing}'. Name them, and "
            "state the rules, under [stimuli.game_info]."
        )


def _agent_record(name: str, recordings: Recordings) -> AgentRecord:
    player, (mean, low, high) = recordings.setup.players[name], recordings.returns[name]
    return AgentRecord(
        name=name,
        observation=player.agent.spec.observation,
        actor_critic=player.agent.spec.actor_critic,
        sha256=player.sha256,
        mean_return=mean,
        interval=(low, high),
        episodes=recordings.setup.settings.return_episodes,
    )


def _arm_record(arm: ArmExplainer, recordings: Recordings, clips: RenderedClips) -> Arm:
    condition = arm.condition
    gap = ", by the reward-aware gap" * recordings.setup.settings.reward_aware
    legends = [each.legend for (_, shown_in), each in clips.items() if shown_in == condition.name]
    return Arm(
        name=condition.name,
        selection=condition.selection,
        explainer=condition.explainer.rpartition(":")[2],
        delta=recordings.deltas[recordings.setup.settings.agent].by_condition[condition.name],
        shows=arm.description.replace("{delta}", "{delta}" + gap),
        states=resolve_name(SELECTIONS[condition.selection]).description,
        legend=list(dict.fromkeys(key for legend in legends for key in legend)),
    )
