from stimuli.explainers import Explanation, Facts, Query


class PlainPlay:
    """The control arm: the agent's own play, with the same pauses and action label."""

    description = "the agent's plain play, with no explanation"
    uses_delta = False
    needs_pauses = False
    always_shows = True

    def facts(self, query: Query) -> Facts:
        return Facts()

    def explain(self, query: Query) -> Explanation:
        return Explanation.beside_play(query)
