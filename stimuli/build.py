"""The pipeline: record episodes, select states, render clips, make the tasks' pages, and audit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from statistics import fmean
from typing import Any, NamedTuple

from osf.agents.misfits import shortfall
from osf.games import THIRDS
from osf.method.abilities import decider_of
from osf.workers import Progress
from stimuli.audit.checks import audit
from stimuli.bundle import AgentRecord, Arm, Finding, StimulusSet
from stimuli.bundle.pages import Layout
from stimuli.cache import Cache
from stimuli.dry_run.running import dry_run
from stimuli.dry_run.verdicts import dry_run_findings
from stimuli.explainers.loading import ArmExplainer, load_explainer
from stimuli.record.pools import Pool
from stimuli.record.recorder import Probes, Recorder
from stimuli.record.returns import measure_returns
from stimuli.record.setup import Setup, load_setup
from stimuli.render.rendered import RenderedClips
from stimuli.render.renderer import Renderer
from stimuli.select.own import own_selection
from stimuli.select.selection import Selection
from stimuli.select.vetoes import Vetoes
from stimuli.settings import SELECTIONS, SettingError, StimuliSettings
from stimuli.settings.inputs import blame
from stimuli.settings.planning import planned_tasks
from stimuli.tasks.recordings import Recordings
from stimuli.tasks.shortages import equal_slots, shortage_note
from stimuli.tasks.task import AnyPlayedTask, PlayedTask, SlotsByTask

MAX_CLIP_STEPS = 1_000


class Arms(NamedTuple):
    """The arms' explainers and selections. Both are empty if no task shows explained clips."""

    explainers: list[ArmExplainer]
    selections: dict[str, type[Selection]]


def played_tasks(settings: StimuliSettings) -> list[AnyPlayedTask]:
    tasks = [task for task in planned_tasks(settings) if isinstance(task, PlayedTask)]
    for task in tasks:
        task.split_by_agent()
    return tasks


def load(settings: StimuliSettings, folder: Path) -> tuple[Setup, Arms]:
    """Load and check everything, before any long work starts."""
    setup, arms = load_setup(settings, folder), Arms([], {})
    agents = [player.agent for player in setup.players.values()]
    is_explained = any(task.is_explained for task in planned_tasks(settings))
    for number, given in enumerate(settings.conditions if is_explained else ()):
        # Its files get their public names. Its options stay whole, as the cache follows them.
        condition = setup.as_written.conditions[number].model_copy(
            update={"options": given.options}
        )
        with blame("conditions", number, "explainer"):
            arm = replace(load_explainer(given, folder, agents), condition=condition)
        arms.explainers.append(arm)
        if arm.needs_pauses and not settings.clips.pause:
            problem = f"'{condition.explainer}' explains by its pauses. Give 0.2 seconds or more."
            raise SettingError(("clips", "pause"), problem)
        if (name := condition.selection) not in arms.selections:
            with blame("conditions", number, "selection"):
                arms.selections[name] = _selection_class(name, given.selection, setup, folder)
                for agent in agents:
                    arms.selections[name].check(agent)
    for task in played_tasks(setup.settings):
        for instance in task.instances:
            instance.check_agents(setup.players)
    steps = setup.pace.lead_in + max(setup.pace.follow, _longest_hold(setup))
    if steps > min(MAX_CLIP_STEPS, settings.episode_steps - 1):
        raise SettingError(
            ("clips",),
            f"A clip would span {steps} steps. That must be under episode_steps, and "
            f"{MAX_CLIP_STEPS} at most. Shorten or slow the clips.",
        )
    return setup, arms


def picked(
    setup: Setup, arms: Arms, cache: Cache, progress: Progress
) -> tuple[Recordings, SlotsByTask]:
    """Play the episodes, give every task's slots their states, and replace the vetoed ones."""
    recordings = _plan_recordings(setup, arms, cache, progress)
    tasks = played_tasks(setup.settings)
    for task in tasks:
        for instance in task.instances:
            instance.start(recordings)
    recordings.recorder.extend(list(recordings.recorder.batches))
    slots = _pick(tasks, recordings)
    Vetoes(recordings.picker).apply(setup.settings.veto, setup.settings.replacements)
    return recordings, slots


def build_from_play(setup: Setup, arms: Arms, cache: Cache, progress: Progress) -> dict[str, Any]:
    """The manifest's keys that come from the agents. The clips are left in the cache."""
    recordings, asked = picked(setup, arms, cache, progress)
    slots = {task: equal_slots(task, by_set) for task, by_set in asked.items()}
    notes = [*_setup_notes(recordings), *(shortage_note(t, asked[t], slots[t]) for t in asked)]
    used = [slot for by_set in slots.values() for own in by_set for slot in own]
    renderer = Renderer(recordings.queries, cache)
    renderer.add(used)
    clips = renderer.run(progress)

    pages = {
        task: task.alike([task.in_set(n).pages(own, clips) for n, own in enumerate(by_set)])
        for task, by_set in slots.items()
        if by_set[0]
    }
    sets = [
        StimulusSet(id=f"set{n + 1}", tasks={task.name: pages[task][n] for task in pages})
        for n in range(setup.settings.sets)
    ]
    baselines = {task.name: scores for task in pages if (scores := _guessing(task, pages[task]))}
    findings = [finding for task in pages for finding in task.balance(pages[task])]
    findings += [Finding(check=f"guessing: {name}", figures=baselines[name]) for name in baselines]
    runs = dry_run(recordings, {task: slots[task] for task in pages})
    findings += dry_run_findings(runs)
    first_sets = sets[: len(setup.settings.agents_in_turn)]
    trials = (trial for stimuli in first_sets for trial in stimuli.trials())
    offered = (key for trial in trials for key, phrase in trial.options.items() if not phrase)
    explaining = [_arm_record(arm, recordings, clips) for arm in arms.explainers]
    return {
        "env": setup.inputs.env,
        "agent": setup.settings.agent,
        "agents": [_agent_record(name, recordings) for name in setup.players],
        "conditions": explaining or [Arm(name=arm.name) for arm in setup.settings.conditions],
        "answers": list(dict.fromkeys(offered)),
        "stochastic": setup.stochastic,
        "turn_based": setup.game.turn_based,
        "masked": bool(setup.game.mask),
        "sets": sets,
        "baselines": baselines,
        "arm_baselines": {t.name: own for t in pages if (own := t.guessing_by_arm(pages[t]))},
        "dry_run": runs,
        "audit": audit(recordings, clips, findings),
        "notes": list(filter(None, notes)),
        "replaced": {
            vetoed: slot.state.id if slot in used else ""
            for slot in recordings.picker.slots
            for vetoed in slot.vetoed
        },
        "fitted": setup.settings.without_wording() if setup.game.fit_defaults else {},
        "stated": setup.as_written.stated() if setup.game.fit_defaults else {},
    }


def _selection_class(name: str, reference: str, setup: Setup, folder: Path) -> type[Selection]:
    if name not in SELECTIONS:
        return own_selection(reference, folder, setup.inputs.plugins[name])
    built_in: type[Selection] = resolve_name(SELECTIONS[name])
    return built_in


def _longest_hold(setup: Setup) -> int:
    # With tolerance trials switched off, their lengths still decide which test states are usable.
    lengths = list(setup.settings.tolerance.lengths)
    lengths += [length for task in played_tasks(setup.settings) for length in task.hold_seconds()]
    return max(setup.pace.steps(max(lengths)), setup.pace.moment)


def _plan_recordings(setup: Setup, arms: Arms, cache: Cache, progress: Progress) -> Recordings:
    tasks, kinds = played_tasks(setup.settings), arms.selections
    needs_features = any(kind.needs_features for kind in kinds.values())
    compares_states = any(arm.compares_states for arm in arms.explainers)
    probes = Probes(
        test_horizon=_longest_hold(setup),
        nominators=list(
            {nominator: None for kind in kinds.values() for nominator in kind.nominators}
        ),
        features=needs_features or compares_states,
        features_in_trials=compares_states and any(t.has_trials and t.is_explained for t in tasks),
    )
    recorder = Recorder(setup, _pools(setup, tasks), probes, cache, progress)
    selections = [kind(name, setup, recorder) for name, kind in kinds.items()]
    returns = measure_returns(setup, cache, progress)
    return Recordings(setup, recorder, arms.explainers, selections, returns)


def _pools(setup: Setup, tasks: Sequence[AnyPlayedTask]) -> Iterator[Pool]:
    """Every pool of episodes. An agent's first gives its δ, so that is of its first task."""
    agent_count = len(setup.settings.agents_in_turn)
    for first_set in range(0, setup.settings.sets, agent_count):
        for task, number in product(tasks, range(first_set, first_set + agent_count)):
            for purpose, name in task.in_set(number).episodes():
                yield Pool(number, purpose, setup.players[name])


def _pick(tasks: Sequence[AnyPlayedTask], recordings: Recordings) -> SlotsByTask:
    sets, picker = range(recordings.setup.settings.sets), recordings.picker
    slots = {task: [task.in_set(number).slots(number) for number in sets] for task in tasks}
    for task in sorted(tasks, key=lambda task: task.picks_in_round):
        for selection in (None, *(selection.name for selection in recordings.selections)):
            own = [[s for s in of_set if s.selection == selection] for of_set in slots[task]]
            if own[0]:
                picker.fill(own, task)
                for instance in task.instances:
                    instance.settle(picker, instance.own_sets(own))
    return slots


def _guessing(task: AnyPlayedTask, sets: list[Layout]) -> dict[str, float]:
    """Each rule's mean score over the task's agents, if it has one for them all."""
    by_agent = [instance.guessing(instance.own_sets(sets)) for instance in task.instances]
    rules = (rule for rule in by_agent[0] if all(rule in scores for scores in by_agent))
    return {rule: fmean(scores[rule] for scores in by_agent) for rule in rules}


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
    named = {key for key, label in setup.game.labels.items() if label not in THIRDS.values()}
    if unnamed := [key for key in setup.explained.answers if key not in named]:
        yield (
            f"Participants read actions as '{setup.game.label(unnamed[0]).doing}'. Name them, and "
            "state the rules, under [stimuli.game_info]."
        )


def _agent_record(name: str, recordings: Recordings) -> AgentRecord:
    player, (mean, low, high) = recordings.setup.players[name], recordings.returns[name]
    decider = decider_of(player.agent)
    return AgentRecord(
        name=name,
        observation=player.agent.spec.observation,
        actor_critic=decider.is_actor_critic,
        continuous=bool(decider.ranges),
        sha256=player.sha256,
        mean_return=mean,
        interval=(low, high),
        episodes=recordings.setup.settings.return_episodes,
    )


def _arm_record(arm: ArmExplainer, recordings: Recordings, clips: RenderedClips) -> Arm:
    condition = arm.condition
    gap = ", by the reward-aware gap" * recordings.setup.settings.reward_aware
    legends = [clip.legend for place, clip in clips.items() if place.condition == condition.name]
    [selection] = (rule for rule in recordings.selections if rule.name == condition.selection)
    deltas = recordings.deltas
    of_agent = deltas.get(recordings.setup.settings.agent) or next(iter(deltas.values()))
    return Arm(
        name=condition.name,
        selection=condition.selection.rpartition(":")[2],
        explainer=condition.explainer.rpartition(":")[2],
        delta=of_agent.by_condition[condition.name],
        shows=arm.description.replace("{delta}", "{delta}" + gap),
        states=selection.description,
        deltas={name: own.by_condition[condition.name] for name, own in deltas.items()},
        legend=list(dict.fromkeys(key for legend in legends for key in legend)),
    )
