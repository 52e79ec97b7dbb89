"""The multiple choice."""

from analysis.export.questions import BETWEEN_OPTIONS
from study_app.questions.options import WithOptions
from study_app.questions.question import PrintedQuestion, Respondent, Say, Sent, Value


class Multiple(WithOptions):
    """A choice of one or more options."""

    stores = "options"

    def accept(self, sent: Sent) -> Value:
        if not (isinstance(sent, list) and sent and set(sent) <= set(range(len(self.options)))):
            return None
        return BETWEEN_OPTIONS.join(key for place, key in enumerate(self.options) if place in sent)

    def any_answer(self) -> Sent:
        return [0]

    def simulated(self, person: Respondent) -> Sent:
        """The best answer if they know it, and otherwise a guess, so never worse than chance."""
        count = len(self.options)
        possible_answers = 2**count - 1
        if self.is_keyed and not person.is_careless:
            lucky = 1 / possible_answers
            chance = person.chance_right(self.name, self.scale, 1 / count)
            knows = (chance - lucky) / (1 - lucky)
            if person.draw.random() < knows:
                return self._best_places()
        ticks = person.draw.randint(1, possible_answers)  # One bit for each option.
        return [place for place in range(count) if ticks >> place & 1]

    def _best_places(self) -> list[int]:
        """The places of the options that together score most."""
        good = [
            place
            for place, key in enumerate(self.options)
            if key in self.right_options or self.scores.get(key, 0) > 0
        ]
        return good or [self.best_place()]

    def printed(self, say: Say) -> PrintedQuestion:
        options = list(self.options.values())
        return PrintedQuestion(say("multiple.hint"), options, takes_several=True)
