"""Sessions in which a participant meets several conditions."""

import json
import re
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pandas as pd
import pytest
from playwright.sync_api import expect

from analysis.export.reading import read_export
from analysis.export.within import in_turn
from analysis.report.refit import SCRIPT_FILE, r_script
from analysis.sample import Sample
from osf.errors import UserError
from stimuli.bundle import read_manifest
from study_app.design import current_design
from study_app.design.cells import crossed_cells
from study_app.design.length import expected_minutes
from study_app.session.assignment import least_filled
from study_app.study import load_study
from study_app.study.within import within_record
from tests.analysis.test_refit import refitted
from tests.commands import run
from tests.documents import DOCS
from tests.stimuli.studies import edit
from tests.study_app.designs import write_media_study
from tests.study_app.people import Person, let_an_hour_pass, monitor_of, serving
from tests.study_app.servers import Server
from tests.study_app.studies import CONDITIONS, read_table, rewrite, write_study
from tests.study_app.tabs import FAST_CLIPS

REPEAT = '{ repeat = ["teaching", "prediction", "tolerance", "usefulness"] }'
WITHIN = f"""
[session]
within = true
order = [{REPEAT}, "liked", "background"]
rankings = [{{ name = "liked", text = "Which helped most?" }}]
text.consent.details = "Run by the lab."
"""
CONTROL, TREATED = CONDITIONS
FACTORIAL = '[stimuli]\ngame = "Pong"\nsets = 6\n' + "".join(
    f'[[stimuli.conditions]]\nname = "{a}{b}"\nexplainer = "none"\n'
    f'factors = {{ shown = "{a}", summary = "{b}" }}\n'
    for b in "xy"
    for a in "abc"
)


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path, WITHIN, choices=())


def test_each_period_has_its_condition_its_instructions_and_items_of_its_own(study):
    with serving(study) as site:
        person = Person(site).finish()
        cell, stored = person.row.cell, person.stored
    assert sorted(in_turn(cell.condition)) == sorted(CONDITIONS)
    items = [own.item for own in stored.values() if own.item and own.block != "explanation_check"]
    assert len(items) == len(set(items))
    pages = {page["step"]: page for page in person.pages}
    for number, condition, stimuli in cell.periods:
        own = [answer for step, answer in stored.items() if f"-{number}/" in step]
        assert {answer.condition for answer in own} == {condition}
        assert all(a.item.startswith(stimuli) for a in own if a.block in ("teaching", "prediction"))
        assert pages[f"start-{number}/1"]["title"] == f"Part {number} of 2"
        instructions = site.design.say(f"{CONDITIONS[condition]}.instructions")
        assert instructions in pages[f"teaching-{number}/intro"]["body"]
        assert f"only about part {number}" in pages[f"questionnaire-{number}/1"]["body"]
    assert stored["questionnaire/2"].condition is None
    assert sum(answer.block == "attention" for answer in stored.values()) == 2
    assert "secret" not in json.dumps(person.pages)


def test_the_export_has_each_answer_and_each_rank_under_its_condition(study):
    with serving(study) as site:
        finisher = Person(site).go_to("ranking/1")
        assert "page" not in finisher.answer(values=[1, 1])
        finisher.answer(values=[1, 0])
        first, second = in_turn(finisher.finish().row.condition)
        leaver = Person(site).go_to("start-2/1").row.id
        let_an_hour_pass(site)
        assert f"{first} → {second}" in monitor_of(site, study).get("").text
    run("export", study.folder)
    export = read_export(study.folder / "export")
    assert export.participants["periods_completed"][leaver] == 1
    ranks = export.responses.query("item == 'liked'")
    assert dict(zip(ranks["condition"], ranks["value"], strict=True)) == {first: 2, second: 1}
    scores = Sample(export, export.design.plan).scores["liked"].dropna().droplevel("participant")
    assert scores.to_dict() == {first: 1, second: 2}
    written = read_table(study.folder / "export", "private/free_text.csv")
    assert [row["condition"] for row in written] == [""]  # The comment comes after the periods.
    assert f"{first} → {second}: 1 completed" in run("status", study.folder).stdout


def test_orders_stay_balanced_under_races_and_drop_out(study, url):
    with serving(study, url) as site, ThreadPoolExecutor(8) as threads:
        people = list(threads.map(lambda _: Person(site).go_to("start-1/1"), range(12)))
        assert set(Counter(person.row.cell for person in people).values()) == {3}
        stay = [person for person in people if person.row.condition.startswith(CONTROL)]
        for person in stay[:4]:
            person.finish()
        let_an_hour_pass(site)
        later = [Person(site).go_to("start-1/1").row.condition for _ in range(2)]
    assert later == [f"{TREATED}|{CONTROL}"] * 2


def designed(folder, session, stimuli=FACTORIAL):
    (folder / "study.toml").write_text(stimuli + session, encoding="utf-8")
    return load_study(folder)


@pytest.mark.parametrize(("within", "orders"), [("true", 6), ('["shown"]', 12), ('["summary"]', 6)])
def test_cells_balance_conditions_with_periods_and_sets(tmp_path, within, orders):
    repeat = '[{ repeat = ["teaching", "prediction", "tolerance"] }]'
    study = designed(tmp_path, f"[session]\nwithin = {within}\norder = {repeat}")
    record = within_record(study.stimuli, study.session)
    cells = crossed_cells([], list("123456"), record)
    assert (len(record.orders), study.analysis.test) == (orders, "wilcoxon")
    assert all(len(set(in_turn(cell.stimulus_set))) == record.periods for cell in cells)
    met = Counter(period for cell in cells for period in cell.periods)
    assert (len(met), len(set(met.values()))) == (record.periods * 6 * 6, 1)
    filled = Counter()
    for _ in range(40):
        filled[least_filled(cells, filled, Random(filled.total()).getrandbits(31))] += 1
        by_order = Counter(cell.condition for cell in filled.elements())
        assert max(by_order.values()) - min(by_order[order] for order in record.orders) <= 1


ALL = '"teaching", "prediction", "tolerance"'


@pytest.mark.parametrize(
    ("session", "message"),
    [
        ("within = true", r'order = \[\{ repeat = \["teaching", .*"usefulness"\] \}\]'),
        (f"order = [{{ repeat = [{ALL}] }}]", "Add within = true"),
        ('rankings = [{ name = "r", text = "?" }]', "only rank conditions if they meet several"),
        (f'within = ["shwon"]\norder = [{{ repeat = [{ALL}] }}]', "Did you mean 'shown'"),
        (f'within = "shown"\norder = [{{ repeat = [{ALL}] }}]', "give true, or a list of factors"),
        ("within = true\norder = [{ repeat = [] }]", "a repeat lists names"),
        (
            'within = true\norder = [{ repeat = ["teaching"] },\n'
            '{ repeat = ["prediction", "tolerance"] }]',
            "two repeats",
        ),
        (
            'within = true\norder = ["teaching", { repeat = ["prediction", "tolerance"] }]',
            "what 'teaching' shows depends on the condition",
        ),
        (
            'within = true\norder = [{ repeat = ["teaching", "tolerance"] }, "prediction"]',
            "'prediction_accuracy' is measured just once",
        ),
        (
            f'within = true\norder = ["r", {{ repeat = [{ALL}] }}]\n'
            'rankings = [{ name = "r", text = "?" }]',
            "put it after the repeat",
        ),
        (
            f'within = true\norder = [{{ repeat = [{ALL}] }}]\n[analysis]\ntest = "welch"',
            'compares different people.* Set test = "paired-t"',
        ),
        ('[analysis]\ntest = "wilcoxon"', 'each meets one condition. Set test = "mann-whitney"'),
        (
            'within = true\norder = [{ repeat = ["tolerance", "teaching", "prediction"] }]\n'
            '[analysis]\ntest = "linear"\ncovariates = ["tolerance_accuracy"]',
            "an earlier condition may have changed it",
        ),
        ('[analysis]\nsecondary = ["usefullness"]', "Did you mean 'usefulness'"),
    ],
)
def test_a_design_that_cannot_work_gets_one_message(tmp_path, session, message):
    (tmp_path / "study.toml").write_text(f"{FACTORIAL}[session]\n{session}", encoding="utf-8")
    with pytest.raises(UserError, match=rf"study.toml(, line \d+)?: .*{message}") as raised:
        run("check", tmp_path)
    assert "mistakes" not in str(raised.value)


def test_too_few_sets_get_one_message(tmp_path):
    session = f'[session]\nwithin = ["shown"]\norder = [{{ repeat = [{ALL}] }}]'
    with pytest.raises(UserError, match=r"line 3: stimuli.sets: .* Set sets = 3\.$"):
        designed(tmp_path, session, FACTORIAL.replace("sets = 6", "sets = 2"))


MEDIA = """
[stimuli]
conditions = [{ name = "red" }, { name = "blue" }]
[[stimuli.tasks]]
name = "mine"
kind = "media"
files = { red = ["secret-a.png"], blue = ["secret-b.png"] }
[session]
within = true
order = [{ repeat = ["mine"] }]
rankings = [{ name = "liked", text = "Which?" }]
[[session.questionnaires]]
name = "clear"
title = "Clear?"
about = "mine"
each = true
labels = ["No", "Somewhat", "Yes"]
questions = [{ name = "it", text = "Clear?" }]
[analysis]
primary = "clear"
"""


def test_a_study_of_media_needs_one_set_and_shows_no_file_twice(tmp_path):
    folder = write_media_study(tmp_path)
    with pytest.raises(UserError, match=r"would meet 'secret-a\.png' in two periods"):
        designed(folder, "", MEDIA.replace("secret-b", "secret-a"))
    designed(folder, "", MEDIA)
    run("generate", folder, "--jobs", 1)
    run("simulate", folder, "--participants", 24, "--effect", "blue=1", "--effect", "blue:liked=2")
    run("export", folder, "--simulated")
    export = read_export(folder / "export")
    sample = Sample(export, export.design.plan)
    for outcome in ("clear", "liked"):
        [pair] = sample.compare(outcome, sample.analysed).pairs
        assert pair.significant
        assert pair.difference > 0


MIXED_MEDIA = """
[stimuli]
conditions = [
  { name = "ax", factors = { e = "a", g = "x" } }, { name = "bx", factors = { e = "b", g = "x" } },
  { name = "ay", factors = { e = "a", g = "y" } }, { name = "by", factors = { e = "b", g = "y" } },
]
[[stimuli.tasks]]
name = "mine"
kind = "media"
files = { ax = ["secret-a.png"], ay = ["secret-a.png"], "*" = ["secret-b.png"] }
[[stimuli.tasks]]
name = "primer"
kind = "media"
files = { ax = ["secret-a.png"], bx = ["secret-a.png"], "*" = [] }
[session]
within = ["e"]
order = ["primer", "hint", { repeat = ["mine", "clear", "game"] }, "liked"]
rankings = [{ name = "liked", text = "Which?" }]
links = [
  { name = "hint", url = "https://example.org/", conditions = ["ay", "by"] },
  { name = "game", url = "https://example.org/?id={participant}&part={period}" },
]
[[session.questionnaires]]
name = "clear"
title = "Clear?"
labels = ["No", "Somewhat", "Yes"]
questions = [{ name = "it", text = "Clear?" }]
[analysis]
test = "linear"
primary = "liked"
"""


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({'"mine", "clear"': '"clear", "mine"', 'y = "liked"': 'y = "clear"'}, "show no effect"),
        ({"&part={period}": ""}, r"Add \{period\}"),
    ],
)
def test_a_mixed_design_that_would_waste_its_answers_is_refused(tmp_path, changes, message):
    text = MIXED_MEDIA
    for old, new in changes.items():
        text = text.replace(old, new)
    (write_media_study(tmp_path) / "study.toml").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        run("check", tmp_path)


def test_a_ranking_is_not_compared_between_groups_who_ranked_different_things(tmp_path):
    study = designed(write_media_study(tmp_path), "", MIXED_MEDIA)
    run("generate", tmp_path, "--jobs", 1)
    with serving(study) as site:
        person = Person(site)
        pages = [person.go_to(f"link-{period}/2").page for period in (1, 2)]
    assert [page["url"][-6:] for page in pages] == ["part=1", "part=2"]
    run("simulate", tmp_path, "--participants", 32, "--effect", "bx:liked=1")
    run("export", tmp_path, "--simulated")
    export = read_export(tmp_path / "export")
    sample = Sample(export, export.design.plan)
    found = sample.compare("liked", sample.analysed)
    assert [{pair.a, pair.b} for pair in found.pairs] == [{"ax", "bx"}, {"ay", "by"}]
    assert [test.name for test in found.factor_tests] == ["e", "e:g"]
    (tmp_path / SCRIPT_FILE).write_text(r_script(export.design), encoding="ascii")
    for table, tests in zip(refitted(tmp_path), (found.pairs, found.factor_tests), strict=True):
        assert list(table["p_holm"]) == pytest.approx([test.p_adjusted for test in tests])


def test_the_estimate_of_length_counts_the_repeat_for_each_condition(study):
    manifest = current_design(study).manifest
    within, between = (
        expected_minutes(own, manifest) for own in (study, rewrite(study.folder, ""))
    )
    opening_and_background = 4
    assert within > 2 * between - opening_and_background


def test_a_frozen_study_cannot_become_within_subjects(tmp_path):
    study = write_study(tmp_path, '[session.text]\nconsent.details = "Run by the lab."')
    run("freeze", study.folder)
    with pytest.raises(UserError, match=r"session\.within"), serving(rewrite(tmp_path, WITHIN)):
        pass


def test_simulated_people_gain_by_practice_and_keep_their_ability_as_stated(tmp_path):
    study = write_study(tmp_path, WITHIN, trials=12, choices=())

    def scores(*flags):
        run(
            "simulate",
            study.folder,
            "--participants",
            40,
            "--spread",
            2,
            "--inattentive",
            0,
            *flags,
        )
        run("export", study.folder, "--simulated")
        export = read_export(study.folder / "export")
        sample = Sample(export, export.design.plan)
        own = sample.periods.assign(score=sample.scores["prediction_accuracy"]).reset_index()
        return own.pivot(index="participant", columns="period", values="score")[[1, 2]]

    steady = scores("--correlation", 1, "--practice", 0.2)
    assert (steady[2] - steady[1]).mean() == pytest.approx(0.2, abs=0.07)
    assert steady.corr()[1][2] > 0.6 > 0.35 > scores("--correlation", 0).corr()[1][2]


@pytest.mark.long
def test_the_preregistration_the_materials_and_the_archive_follow(study, tmp_path_factory):
    folder, out = study.folder, tmp_path_factory.mktemp("archive")
    run("freeze", folder)
    document = (folder / "preregistration.md").read_text("utf-8")
    for words in ("Within subjects, on Pong", f"{TREATED} → {CONTROL}", "3 in each period"):
        assert words in document
    assert "Test: Wilcoxon signed-rank test" in document
    run("simulate", folder, "--participants", 40, "--effect", f"{TREATED}=0.25")
    run("archive", folder, "--simulated", "--out", out / "study.zip")
    zipfile.ZipFile(out / "study.zip").extractall(out)
    sessions = re.findall("<h2>(Condition .*)</h2>", (out / "materials.html").read_text("utf-8"))
    assert len(sessions) == 2
    assert len({period for title in sessions for period in title[10:].split("; then ")}) == 4
    [pair] = json.loads((out / "report/results.json").read_bytes())["outcomes"][0]["planned"][
        "pairs"
    ]
    assert refitted(out)[0]["p"][0] == pytest.approx(pair["p"])
    run("analyse", out / "export", "--out", out / "again")
    again = json.loads((out / "again/results.json").read_bytes())
    assert again["outcomes"][0]["planned"]["pairs"] == [pair]
    assert load_study(out).session.within


def test_the_example_in_a_browser_with_a_reload_between_periods(tmp_path, new_tab):
    (tmp_path / "study.toml").write_bytes(
        (DOCS.parent / "examples/within-subjects/study.toml").read_bytes()
    )
    short = "episodes = 1\nepisode_steps = 600\nreturn_episodes = 5\nteaching.items = 2\n"
    short += "clips = { speed = 1.0, lead_in = 0.5, follow = 2.0, pause = 0.2 }\n"
    edit(tmp_path, "teaching.items = 6\n", short)
    edit(tmp_path, "tolerance.items = 12", "tolerance = { items = 2, lengths = [0.8] }")
    run("generate", tmp_path, "--jobs", 1)
    tab, seen = new_tab(), []
    page = tab.page
    page.add_init_script(FAST_CLIPS)
    with Server(tmp_path) as server:
        tab.open(server.url)
        # What the page shows tells the condition, and the answers tell the period.
        for period, (answer, rating) in enumerate(
            [("Worse", "Disagree"), ("About as well", "Agree")], 1
        ):
            tab.answer_until(f"start-{period}/1")
            page.reload()
            expect(page.get_by_role("heading", level=1)).to_have_text(f"Part {period} of 2")
            tab.answer_until(f"teaching-{period}/1")
            expect(page.get_by_text(f"Computer player {period}")).to_be_visible()
            seen.append("osf" if page.locator(".labels div").count() == 2 else "none")
            while (step := tab.step) != f"questionnaire-{period}/1":
                tab.fill()
                if re.fullmatch(r"tolerance-\d/\d", step):
                    page.get_by_label(answer).check()
                tab.go_on()
            for option in page.get_by_label(re.compile(rf"^\d\s*{rating}$")).all():
                option.check()
            tab.go_on()
        tab.expect_step("ranking/1")
        first, second = page.locator("fieldset").all()
        for part in (first, second):
            expect(part.locator("img")).to_have_js_property("complete", True)
            assert part.locator("img").evaluate("picture => picture.naturalWidth") > 0
            part.get_by_label("Most").check()
        expect(first.get_by_label("Most")).not_to_be_checked()
        first.get_by_label("Least").check()
        tab.go_on()
        tab.answer_until("end/completed")

    run("export", tmp_path)
    rows = pd.read_csv(tmp_path / "export/responses.csv")
    agents = {item.id: item.agent for item in read_manifest(tmp_path / "bundle").items()}
    assert sorted(seen) == ["none", "osf"]
    expected = zip(seen, ("worse", "same"), (2, 4), (2, 1), strict=True)
    for period, (condition, answer, rating, rank) in enumerate(expected, 1):
        own = rows[rows["condition"] == condition]
        assert set(own["period"]) == {period}
        assert list(own.query("block == 'tolerance'")["answer"]) == [answer] * 2
        assert list(own.query("block == 'rating'")["value"]) == [rating] * 3 + [rank]
    trials = rows.query("block == 'tolerance'")
    assert sorted(trials["item"].map(agents).groupby(trials["period"]).agg(set), key=min) == [
        {"middling"},
        {"strong"},
    ]
