import numpy as np

from stimuli.explainers import Explanation, Facts, Panel, Phrase, Query


class Placebo:
    """OSF's layout and pauses, around the agent's own play twice and a caption that adds nothing.

    The second pause is drawn by lot, so it says nothing of a limit.
    """

    description = (
        "a placebo: the agent's plain play in the layout of a semifactual, with a second pause at "
        "a random time and a caption that gave no reason"
    )
    uses_delta = False
    always_shows = True

    def facts(self, query: Query) -> Facts:
        return Facts()

    def explain(self, query: Query) -> Explanation:
        frames = query.original()
        shown = (len(frames) - 1 - query.frame_index(0)) // query.pace.pictures_per_step
        latest = min(shown, max(1, query.follow * 2 // 3))
        lot = np.random.default_rng([query.episode.seed, query.step])
        steps = int(lot.integers(min(1, latest), latest + 1))
        copy = Panel(Phrase(key="placebo.panel_copy"), frames, limit=query.frame_index(steps))
        length = {"moves": steps} if query.pace.turn_based else {"seconds": query.seconds(steps)}
        return Explanation(
            [Panel(Phrase(key="placebo.panel_original"), frames), *[copy] * query.rollouts],
            Phrase(key="placebo.caption", values={"action": query.action, **length}),
            limit_label="clip.marker_later",
            limit_cue="clip.cue_paused",
            limit_note="clip.still_later",
        )
