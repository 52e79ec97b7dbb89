import tomllib

from study_app.study.design import current_design
from study_app.study.wording import default_text
from tests.commands import run
from tests.study_app.studies import STIMULI, rewrite, write_study

GERMAN = '[session]\nlanguage = "de"\n'


def warnings_of(folder, toml):
    (folder / "study.toml").write_text(STIMULI + toml, encoding="utf-8")
    return [line for line in run("check", folder).stdout.splitlines() if line.startswith("Warning")]


def test_check_lists_a_label_that_matches_nothing_and_what_is_still_english(tmp_path):
    rewrite(tmp_path, GERMAN)
    printed = run("wording", tmp_path).stdout
    translated = printed.replace('question = "', 'question = "Ü ').replace(
        'title = "', 'title = "Ü '
    )
    assert warnings_of(tmp_path, GERMAN + translated) == []

    slips = translated.replace("labels.stay", "labels.still").replace('page.next = "Continue"', "")
    label, english = warnings_of(tmp_path, GERMAN + slips)
    assert "labels.still: the agent has no answer 'still'" in label
    assert "not translated: page.next, stimuli.game_info.labels.stay." in english

    [english] = warnings_of(tmp_path, GERMAN)
    assert all(key in english for key in ("session.quiz", "game_info.rules", "osf.instructions"))
    assert "saliency" not in english and "exit.sona" not in english
    assert warnings_of(tmp_path, '[session.text]\npage.next = "On"') == []


def test_a_studys_printed_wording_gives_the_same_study(tmp_path):
    before = current_design(write_study(tmp_path))
    after = current_design(rewrite(tmp_path, run("wording", tmp_path).stdout))
    assert after.all_wording() == before.all_wording()
    assert after.steps_hash == before.steps_hash


def test_wording_alone_prints_every_text_and_each_games_rules_and_labels():
    printed = run("wording").stdout
    tables = tomllib.loads(printed)
    assert {f"{a}.{b}": text for a in tables for b, text in tables[a].items()} == default_text()
    assert '# rules = "Two paddles' in printed
    assert '# labels.stay = { button = "Stay still", doing = "standing still" }' in printed
