"""`[[session.links]]`: a step elsewhere."""

import json
import re
import tomllib

import pytest
from playwright.sync_api import expect

from osf.errors import UserError
from study_app.design import current_design
from study_app.design.length import expected_minutes
from study_app.pages.link import Link
from study_app.publish.redaction import Redaction
from study_app.study import load_study
from tests.commands import run
from tests.study_app.designs import generated_media_study
from tests.study_app.people import Person, serving
from tests.study_app.servers import Server
from tests.study_app.studies import read_table, rewrite, write_study
from tests.study_app.tabs import FAST_CLIPS, last_answer
from tests.study_app.test_archive import all_text, archived

CODE, SURVEY = "Blue-Fox 42", "https://lab.example.org/s/secret-path?id={participant}&x=1"
LINKS = f"""
[session]
order = ["play", "teaching", "prediction", "tolerance", "survey"]
text.consent.details = "The lab."

[[session.links]]
name = "play"
url = "https://game.example.org/#{{participant}}"
conditions = ["secret-treated"]
title = "Play <b>first</b>"
minutes = 3

[[session.links]]
name = "survey"
url = "{SURVEY}"
code = "{CODE}"
"""


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path / "study", LINKS, choices=())


def through_the_survey(site, typed=CODE):
    person = Person(site).go_to("link/2")
    assert "page" in person.answer(values=[typed])
    return person.finish()


def test_the_address_gets_a_pseudonym_that_the_export_has_and_that_is_no_code(study):
    with serving(study) as site:
        people = [through_the_survey(site) for _ in range(2)]
    run("export", study.folder)
    rows = {r["participant"]: r for r in read_table(study.folder / "export", "participants.csv")}
    assert len({row["pseudonym"] for row in rows.values()}) == 2
    for person in people:
        code = person.page["end"]["code"]
        [url] = [page["url"] for page in person.pages if page["step"] == "link/2"]
        assert url == SURVEY.format(participant=rows[code]["pseudonym"])
        for secret in (code[1:], person.token, person.page["withdrawal_code"]):
            assert secret.lower() not in url.lower()
        assert "fox" not in json.dumps(person.pages).lower()
    linked = [
        r for r in read_table(study.folder / "export", "responses.csv") if r["block"] == "link"
    ]
    assert sorted((row["item"], row["condition"], row["correct"]) for row in linked) == [
        ("play", "secret-treated", ""),
        ("survey", "secret-control", "1"),
        ("survey", "secret-treated", "1"),
    ]
    assert "fox" not in all_text(study.folder / "export").lower()


@pytest.mark.parametrize(
    "typed",
    ["bluefox42", " BLUE FOX-42.\n", "\uff22lue\uff0dFox \uff14\uff12", "Blue-Fox \u06f4\u0662"],
)
def test_the_code_is_taken_as_people_copy_it(study, typed):
    with serving(study) as site:
        assert through_the_survey(site, typed).stored["link/2"].given == {"code": "right"}


@pytest.mark.parametrize("typed", ["Blue-Fox 43", "Blue", "", "-", None, 42, [0], CODE * 2])
def test_any_other_code_is_refused_with_its_own_notice(study, typed):
    with serving(study) as site:
        person = Person(site).go_to("link/2")
        assert person.answer(values=[typed])["notice"] == "link.wrong_code"
        assert "link/2" not in person.stored


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("https://lab", "javascript:alert(1)//", "links[2].url: give a whole address"),
        ("https://lab", "lab", "links[2].url: give a whole address"),
        ("https://lab", "https://me:word@lab", "no space or password"),
        ("https://lab", "https://{participant}", "links[2].url: give a whole address"),
        ("id={participant}", "id={id}", "there is no blank {id}"),
        ("id={participant}", "id={participant", "there is no blank {participant"),
        ("https://lab", "https://[lab", "links[2].url: "),
        (".org/s/secret-path?", ".org\uff1f", "links[2].url: "),
        (CODE, "Pong", "with some of each"),
        (CODE, "2026", "with some of each"),
        (CODE, "a-1", "at least 4 letters or digits"),
        ('"tolerance", "survey"', '"tolerance"', "the link 'survey' is left out"),
        ('name = "play"', 'name = "teaching"', "also names a task or a page"),
        ('["secret-treated"]', '["treated"]', "there is no condition 'treated'"),
    ],
)
def test_a_mistake_is_named_with_its_line(study, old, new, message):
    with pytest.raises(UserError, match=rf"line \d+: .*{re.escape(message)}"):
        rewrite(study.folder, LINKS.replace(old, new))


def test_a_freeze_fixes_its_address_and_code_and_logs_its_wording(study):
    run("freeze", study.folder)
    preregistration = (study.folder / "preregistration.md").read_text("utf-8")
    assert "opened the linked page “play” (in “secret-treated” only)" in preregistration
    assert CODE not in preregistration and "secret-path" not in preregistration
    for old, new in (("secret-path", "other-path"), (CODE, "Red-Fox 42")):
        changed = rewrite(study.folder, LINKS.replace(old, new))
        with pytest.raises(UserError, match=r"session\.links changed"), serving(changed):
            pass
    with serving(rewrite(study.folder, LINKS.replace("<b>first</b>", "now"))) as site:
        through_the_survey(site)
    run("export", study.folder)
    [change] = json.loads((study.folder / "export/design.json").read_bytes())["wording_changes"]
    assert (change["key"], change["after"]) == ("links.play.title", "Play now")


@pytest.mark.parametrize(
    ("url", "quoted"),
    [
        ("https://lab.org/s/SECRET?id={participant}", "https://lab.org/s/SECRET."),
        ("https://lab.org/s/SECRET/?id={participant}", "lab.org/s/SECRET"),
        ("https://lab.org/SECRET/{participant}/go", "http://lab.org/SECRET/"),
        ("https://lab.org/?s=SECRET&id={participant}", "(https://lab.org/?s=SECRET)"),
        ("https://lab.org/#SECRET", "lab.org/#SECRET"),
    ],
)
def test_an_address_that_a_text_quotes_in_part_is_not_published(study, url, quoted):
    redaction = Redaction(rewrite(study.folder, LINKS.replace(SURVEY, url)), [])
    assert "SECRET" not in redaction.text(f"If the button fails, go to {quoted}")
    others = "Write to us@lab.org, or read https://lab.org/privacy."
    assert redaction.text(others) == others


def test_a_translator_gets_its_texts_and_a_reminder(study):
    rewrite(study.folder, LINKS.replace("[session]", '[session]\nlanguage = "de"'))
    printed = tomllib.loads(run("wording", study.folder).stdout)["session"]
    assert [Link(**table) for table in printed["links"]] == study.session.links
    assert "wrong_code" in printed["text"]["link"]
    assert "the link 'play' and the site that it opens" in run("check", study.folder).stdout


def test_its_minutes_count_towards_the_length_of_the_arms_that_get_it(study):
    manifest = current_design(study).manifest
    with_links = expected_minutes(study, manifest)
    without = expected_minutes(rewrite(study.folder, ""), manifest)
    assert with_links - without == pytest.approx(8)  # The other arm's links take 5.


@pytest.mark.long
def test_it_is_simulated_reported_printed_and_archived_without_its_secrets(study):
    quoting = LINKS + f'intro = "If it fails, type {CODE} or visit {SURVEY}"\n'
    rewrite(study.folder, quoting)
    run("simulate", study.folder, "--participants", 20)
    root = archived(study.folder, "--simulated")
    rows = read_table(root / "export", "responses.csv")
    assert sum(row["item"] == "survey" and row["correct"] == "1" for row in rows) >= 17
    assert "pseudonym" not in read_table(root / "export", "participants.csv")[0]
    published = all_text(root)
    assert "brought back a code from the linked page “survey”" in published
    assert "Opens a page of lab.example.org, and passes it a pseudonym." in published
    assert "Play &lt;b&gt;first&lt;/b&gt;" in published
    assert "fox" not in published.lower() and "secret-path" not in published
    assert [link.name for link in load_study(root).session.links] == ["play", "survey"]


@pytest.mark.long
def test_a_table_of_the_labs_survey_joins_by_pseudonym(study):
    own = '[analysis.own_scores]\nfile = "survey.csv"\noutcomes = ["trust"]\n'
    rewrite(study.folder, LINKS + own)
    run("simulate", study.folder, "--participants", 20)
    run("export", study.folder, "--simulated", "--out", study.folder / "first")
    people = read_table(study.folder / "first", "participants.csv")
    lines = [f"{row['pseudonym']},{number}" for number, row in enumerate(people)]
    (study.folder / "survey.csv").write_text("\n".join(["participant,trust", *lines]))
    run("analyse", study.folder, "--simulated")
    trust = {row["participant"]: number for number, row in enumerate(people)}
    scores = [row for row in read_table(study.folder / "report", "scores.csv") if row["trust"]]
    assert len(scores) >= 15
    assert all(float(row["trust"]) == trust[row["participant"]] for row in scores)
    root = archived(study.folder, "--simulated")
    published = [row["trust"] for row in read_table(root / "report", "scores.csv") if row["trust"]]
    assert sorted(published) == sorted(row["trust"] for row in scores)
    assert people[0]["pseudonym"] not in all_text(root)


@pytest.mark.long
def test_a_task_may_still_be_called_link_in_a_study_without_links(tmp_path):
    study = generated_media_study(tmp_path / "study")
    name = study.stimuli.tasks[0].name
    path = study.folder / "study.toml"
    path.write_text(re.sub(rf"\b{name}\b", "link", path.read_text("utf-8")), "utf-8")
    run("generate", study.folder, "--jobs", 1)
    with serving(load_study(study.folder)) as site:
        assert site.design.text["link.title"] == site.design.text["media.title"]


def test_in_a_browser_it_opens_beside_the_session_and_outlasts_a_reload(study, new_tab, axe):
    tab, opened = new_tab(390, 664), []

    def other_site(route):
        opened.append(route.request)
        route.fulfill(body="Another site")

    tab.page.context.route("https://*.example.org/**", other_site)
    tab.page.add_init_script(FAST_CLIPS)
    with Server(study.folder) as server:
        tab.preview(server, "secret-treated").skip_to("link/1")
        expect(tab.page.get_by_role("heading")).to_have_text("Play <b>first</b>")
        expect(tab.page.get_by_text("Open the page first.")).to_be_visible()
        expect(tab.next).to_be_disabled()
        tab.page.evaluate("addEventListener('click', () => (window.kept = history.state.step))")
        with tab.page.expect_popup() as popup:
            tab.page.get_by_role("link", name="Open the page").click()
        assert tab.page.evaluate("kept.watched")  # At once, however soon the reload comes.
        expect(popup.value.get_by_text("Another site")).to_be_visible()
        assert popup.value.evaluate("window.opener") is None
        assert "referer" not in opened[0].all_headers()
        popup.value.close()
        tab.page.reload()
        tab.go_on()
        assert (last_answer(server)["item"], last_answer(server)["reloads"]) == ("play", 0)

        tab.skip_to("link/2").page.get_by_label("gives you a code").fill("Blue Box 42")
        tab.next.click()
        expect(tab.notice).to_contain_text("That is not the code.")
        tab.page.evaluate(axe)
        assert tab.page.evaluate("axe.run('#study')")["violations"] == []
        tab.page.get_by_label("gives you a code").fill("blue fox 42")
        tab.go_on()
        assert last_answer(server)["item"] == "survey"
