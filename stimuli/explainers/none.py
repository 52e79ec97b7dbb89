from stimuli.explainers import Explanation, Facts, Panel, Phrase, Query


class PlainPlay:
    """The control arm: the agent's own play, with the same pauses and action label."""

    description = "the agent's plain play, with no explanation"
    uses_delta = False
    needs_pauses = False
    always_shows = True

    def facts(self, query: Query) -> Facts:
        return Facts()

    def explain(self, query: Query) -> Explanation:
        return Explanation(
            [Panel(Phrase(key="clip.panel_play"), query.original())],
            Phrase(key="none.caption", values={"action": query.action}),
        )
