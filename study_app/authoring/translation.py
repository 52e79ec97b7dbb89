"""Helps to translate a study: all its wording as TOML, and what a translation has left out."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import tomlkit

from osf.errors import suggest
from osf.games import Game, known_games
from osf.shell import quoted
from stimuli.bundle.wording import variant_text
from stimuli.settings.planning import own_texts, planned_tasks, task_classes
from study_app.study import Study
from study_app.study.wording import default_text, defaults_for, known_text

_EXPLAINER_KEY = ".instructions"
_FOR_ONE_RECRUITER = {
    "exit.prolific": "prolific",
    "exit.please_return": "prolific",
    "paused.body_prolific": "prolific",
    "exit.sona": "sona",
}


def default_wording_lines() -> Iterator[str]:
    """Our wording, to paste under [session.text], with each game's own words as comments."""
    yield from _text_lines(known_text())
    for env, game in known_games().items():
        yield f"\n# For {env}, under [stimuli.game_info]:"
        yield from (f"# {line}" for line in _game_lines(game, game.labels))


def study_wording_lines(study: Study, game: Game, answers: Iterable[str]) -> Iterator[str]:
    """All that this study's participants read, under the headings that it belongs to."""
    session = study.session
    yield from _stimuli_lines(study)
    if study.stimuli.game:
        yield "[stimuli.game_info]"
        yield from _game_lines(game, answers)
    yield "\n[session.text]"
    yield from _text_lines(_text_in_use(study, game) | session.text)
    for question in session.quiz:
        yield _list_item("session", "quiz", question.model_dump(exclude_defaults=True))
    contents = study.read_pages()
    for key, _, page in session.listed_pages():
        yield _list_item(
            "session", key, page.model_dump(exclude={"include"}, exclude_defaults=True)
        )
        if content := contents.get(page.name):
            yield "# Its text, to change in that file:"
            yield from (f"# {line}".rstrip() for line in content.source.splitlines())


def own_texts_reminder(study: Study) -> str | None:
    """A reminder of a translated study's texts whose language we cannot tell."""
    own = [what for _, _, page in study.session.listed_pages() for what in page.own_texts()]
    own += [text.what for text in own_texts(study.stimuli)]
    if study.session.is_in_english or not own:
        return None
    return (
        f"Make sure that your own texts are in '{study.session.language}' too: "
        f"{', '.join(dict.fromkeys(own))}. `osf-study wording {quoted(study.folder)}` prints them."
    )


def translation_gaps(study: Study, game: Game, answers: Collection[str]) -> Iterator[str]:
    """Labels that match no answer, and in a translated study, what is still in English."""
    session, own = study.session, study.stimuli.game_info
    for key in sorted(own.labels.keys() - set(answers)):
        problem = f"the agent has no answer '{key}', so this label goes unused."
        place = ["stimuli", "game_info", "labels", key]
        yield str(study.error_at(place, f"{problem} {suggest(key, answers)}"))
    in_use = _text_in_use(study, game)
    english = [key for key in in_use if key not in session.text and _has_words(key, in_use[key])]
    if session.is_in_english and len(english) > len(in_use) / 2:
        return
    english += [f"session.{key}" for key in ("quiz", "questionnaires") if _is_ours(study, key)]
    if study.stimuli.game and "rules" not in own.model_fields_set:
        english.append("stimuli.game_info.rules")
    if game.player and "player" not in own.model_fields_set:
        english.append("stimuli.game_info.player")
    english += [f"stimuli.game_info.labels.{key}" for key in answers if key not in own.labels]
    if english:
        yield (
            f"These are not translated: {', '.join(english)}. `osf-study wording "
            f"{quoted(study.folder)}` prints them."
        )


def _stimuli_lines(study: Study) -> Iterator[str]:
    """The lists under [stimuli] that hold the researcher's words, whole, to replace the file's."""
    for name in dict.fromkeys(str(text.key[0]) for text in own_texts(study.stimuli)):
        yield "# After changing these, run `osf-study generate` again."
        for table in getattr(study.stimuli, name):
            yield _list_item("stimuli", name, table.model_dump(exclude_unset=True))
        yield ""


def _text_in_use(study: Study, game: Game) -> dict[str, str]:
    """Our wording, less that of other explainers, recruiters and designs."""
    explainers = {
        k.removesuffix(_EXPLAINER_KEY) for k in default_text() if k.endswith(_EXPLAINER_KEY)
    }
    unused = explainers - {condition.explainer for condition in study.stimuli.conditions}
    starts = (*(f"{name}." for name in unused), *_unused_features(study))
    kind = study.session.recruiter.kind
    text = defaults_for(study.stimuli, study.session)
    return {
        key: words
        for key, words in (text | (variant_text("moves") if game.turn_based else {})).items()
        if not key.startswith(starts) and _FOR_ONE_RECRUITER.get(key, kind) == kind
    }


def _unused_features(study: Study) -> list[str]:
    """The starts of the keys of wording that this study never shows."""
    tasks, pages = planned_tasks(study.stimuli), study.session.questionnaires
    agents = {task.agent for task in tasks if task.agent} | set(study.stimuli.agents)
    is_used = {
        "agents.": len(agents) > 1,
        "within.": bool(study.session.within),
        "about.": any(page.about for page in pages),
    }
    unused = [start for start in is_used if not is_used[start]]
    for kind, task_class in task_classes().items():
        unused += task_class.unused_text(kind, tasks, study.session.order is not None)
    return unused


def _has_words(key: str, text: str) -> bool:
    """Whether a text needs translating. Previews' texts and bare blanks do not."""
    without_blanks = re.sub(r"\{\w+\}", "", text)
    return not key.startswith("preview.") and any(map(str.islower, without_blanks))


def _is_ours(study: Study, key: str) -> bool:
    """Whether any question or page of a list is still the template's."""
    ours = type(study.session).model_fields[key].default
    return any(table in ours for table in getattr(study.session, key))


def _game_lines(game: Game, answers: Iterable[str]) -> Iterator[str]:
    yield f"rules = {as_toml(game.rules)}"
    yield f"player = {as_toml(game.player)}"
    for answer in answers:
        yield f"{_as_key('labels', answer)} = {as_toml(game.label(answer).model_dump())}"


def _text_lines(text: dict[str, str]) -> Iterator[str]:
    return (f"{_as_key(*key.split('.'))} = {as_toml(words)}" for key, words in text.items())


def _as_key(*parts: str) -> str:
    return tomlkit.key(parts).as_string()


def _list_item(section: str, name: str, table: dict[str, Any]) -> str:
    """One table of a list, under its `[[section.name]]`."""
    return f"\n{tomlkit.dumps({section: {name: [table]}}).strip()}"


def as_toml(value: Any) -> str:
    """A value as TOML on one line, with the spaces that our templates put inside braces."""
    if not isinstance(value, dict):
        return str(tomlkit.item(value, tomlkit.inline_table()).as_string())
    table = tomlkit.inline_table()
    table.update(value)
    return f"{{ {table.as_string()[1:-1]} }}"
