"""Pages, media, keyed questions and shuffled blocks, from the session to the report."""

import json
import re
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from osf.errors import UserError
from study_app.export.bonus import bonuses
from study_app.study import load_study
from study_app.study.markdown import read_page
from study_app.study.order import Block, always_before, shuffled_blocks
from tests.commands import run
from tests.stimuli.studies import edit
from tests.study_app.designs import generated_media_study, write_media_study
from tests.study_app.people import Person, serving
from tests.study_app.servers import Server, fetch
from tests.study_app.studies import read_table


@pytest.fixture
def study(tmp_path):
    return generated_media_study(tmp_path / "study")


def results_of(folder):
    return json.loads((folder / "report/results.json").read_bytes())


def test_pages_follow_the_stored_order_and_hold_no_key_or_name(study):
    with serving(study) as site:
        people = [Person(site).finish() for _ in range(24)]
        for person in people:
            assert not re.search(r'secret|"right"|scores', json.dumps(person.pages))
            titles = [page["title"] for page in person.pages]
            seen = [title.lower() for title in titles if title in ("Goal", "Extra", "Load")]
            order = person.row.block_order.split("|")
            assert seen == [name for name in order if name in ("goal", "extra", "load")]
            assert len(seen) == (3 if person.row.condition == "secret-rich" else 1)
            assert order.index("goal") == order.index("secret-film") + 1
            assert titles.count("Attention check") == 2
        orders = {person.row.id: person.row.block_order for person in people}
    assert len(set(orders.values())) > 3
    run("export", study.folder)
    rows = read_table(study.folder / "export", "participants.csv")
    assert {row["participant"]: row["block_order"] for row in rows} == orders


@pytest.mark.long
def test_keys_are_applied_to_the_file_and_not_to_its_place_in_the_shuffle(study):
    with serving(study) as site:
        for _ in range(6):
            person = Person(site).go_to("task1/1")
            for _ in range(2):
                person.answer(values=[int(person.page["clips"][0]["alt"] == "A square")])
            person.finish()
    run("analyse", study.folder)
    scores = read_table(study.folder / "report", "scores.csv")
    # Everyone chose A, and then A and B: 1 + 2 - 1.
    assert {(row["moves_score"], row["goal_score"]) for row in scores} == {("2.0", "2.0")}
    assert {(row["condition"], row["load.how"]) for row in scores} == {
        ("secret-plain", ""),
        ("secret-rich", "-1.0"),
    }
    rows = read_table(study.folder / "export", "responses.csv")
    assert {(r["answer"], r["value"]) for r in rows if r["item"] == "goal.some"} == {("a|b", "1.0")}
    codebook = (study.folder / "export/codebook.csv").read_text("utf-8")
    assert all(words in codebook for words in ("keyed question", "block_order", "secret-film"))


def test_an_answer_that_the_page_does_not_offer_is_refused(study):
    with serving(study) as site:
        person = next(
            p for _ in "ab" if (p := Person(site).go_to("page/1")).row.condition.endswith("rich")
        )
        refusals = {
            "Goal": [[0, []], [0, [3]], [0, [-1]], [0, 0], [[0], [0]], [0, None]],
            "Load": [[None], [1.1], [0.05], ["0"]],
        }
        while person.step != "end/completed":
            for values in refusals.pop(person.page["title"], []):
                assert person.answer(values=values)["notice"] == "page.refused"
            person.answer(
                **{"values": [0.30000000000000004]} if person.page["title"] == "Load" else {}
            )
        assert not refusals


def test_a_bonus_counts_right_answers_to_keyed_questions(tmp_path):
    recruiter = 'recruiter = { kind = "link", id_parameter = "id" }\ntext.consent'
    study = generated_media_study(tmp_path, ("text.consent", recruiter))
    with serving(study) as site:
        Person(site, "?id=7").finish()
    assert bonuses(study, Decimal(1)).by_listing == {"none": {"7": 2}}


@pytest.mark.parametrize(
    ("file", "old", "new", "what"),
    [
        ("study.toml", 'right = "a"', 'right = "b"', "session.questionnaires"),
        ("study.toml", "a = 2", "a = 3", "session.questionnaires"),
        ("study.toml", '["extra"], "load"', '["extra", "load"]', "session.order"),
        ("study.toml", ', conditions = ["secret-rich"] }', " }", "session.pages"),
        ("study.toml", "<b>Two</b>", "Two", "stimuli.tasks"),
        ("load.toml", "step = 0.1", "step = 0.5", "session.questionnaires"),
        ("load.toml", "step = 0.1", 'step = 0.1, ends = ["Low", "High"]', "load.how"),
        ("legend.md", "secret-a.png", "secret-b.png", "a page's pictures"),
    ],
)
def test_the_freeze_covers_keys_order_pages_and_included_files(study, file, old, new, what):
    run("freeze", study.folder)
    path = study.folder / file
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(UserError, match=what):
        run("check", study.folder)


def test_the_preregistration_has_the_design_and_a_pages_new_wording_is_logged(study):
    run("freeze", study.folder)
    document = (study.folder / "preregistration.md").read_text("utf-8")
    for part in ("random order of their own", "moves_score, before.age", "  - B: -1", "**here**"):
        assert part in document
    page = study.folder / "legend.md"
    page.write_text(page.read_text().replace("here", "there"))
    with serving(load_study(study.folder)) as site:
        Person(site).finish()
    run("analyse", study.folder)
    changed = [each["key"] for each in results_of(study.folder)["design"]["wording_changes"]]
    assert changed == ["pages.extra.markdown", "pages.legend.markdown"]


def test_the_expected_length_counts_pages_and_questions(study):
    def minutes(command):
        return float(
            re.search(r"(?:take|session +minutes) ([\d.]+)", run(command, study.folder).stdout)[1]
        )

    before = minutes("generate")
    with (study.folder / "legend.md").open("a") as page:
        page.write("word " * 200)
    assert minutes("generate") == minutes("check") == pytest.approx(before + 2, abs=0.11)


def test_only_the_named_pictures_are_served(study):
    with serving(study) as site:
        person = Person(site).go_to("page/1")
        [address] = re.findall(r'src="([^"]+)"', person.page["html"])
        clip = person.go_to("task1/1").page["clips"][0]["url"]
    with Server(study.folder) as server:
        assert fetch(server, f"/{address}").body == (study.folder / "secret-a.png").read_bytes()
        assert fetch(server, f"/{clip}").getheader("content-type") == "image/png"
        for path in ("secret-a.png", "study.toml", "..%2Fstudy.toml", "manifest.json"):
            assert {fetch(server, f"/{at}/{path}").status for at in ("pictures", "clips")} == {404}


def test_markdown_is_rendered_and_html_stays_text(tmp_path):
    (write_media_study(tmp_path) / "my picture.png").write_bytes(
        (tmp_path / "secret-a.png").read_bytes()
    )
    source = "### A\n\n<img src=x onerror=y> [go](javascript:x) [on](https://example.org)"
    source += ' ![a"b](<my picture.png>)'
    (tmp_path / "page.md").write_text(source, "utf-8")
    page = read_page(tmp_path, "page.md")
    assert page.html.startswith("<h2>A</h2>\n<p>&lt;img src=x onerror=y&gt; [go](javascript:x)")
    assert page.html.count("<img") == page.html.count('target="_blank"') == 1
    assert 'alt="a&quot;b"' in page.html and "picture.png" not in page.html
    (tmp_path / "page.md").write_bytes(b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode())
    assert read_page(tmp_path, "page.md") == page


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("![](../outside.png)", "line 1: .* outside the study's folder"),
        ("![](link.png)", "outside the study's folder"),
        ("x\n\n![](https://example.org/a.png)", "line 3: .* contact nobody else"),
        ("![](study.toml)", "no still picture"),
        ("[the key](study.toml)", "only pictures are served"),
        (" ", "holds no text"),
    ],
)
def test_a_page_reaches_nothing_else(tmp_path, source, message):
    folder = write_media_study(tmp_path / "study")
    Image.new("RGB", (4, 4)).save(tmp_path / "outside.png")
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    (folder / "page.md").write_text(source)
    with pytest.raises(UserError, match=message):
        read_page(folder, "page.md")


@pytest.mark.long
def test_a_planted_effect_is_found_and_own_scores_join(study):
    folder, own = study.folder, 'own_scores = { file = "coded.csv", outcomes = ["Insight"] }\n'
    edit(folder, "[analysis]\n", f"[analysis]\n{own}")
    run("simulate", folder, "--participants", 200, "--effect", "secret-rich=0.3")
    assert "gives no “Insight” for anybody yet" in run("analyse", folder, "--simulated").stdout
    outcomes = {each["outcome"]["name"]: each for each in results_of(folder)["outcomes"]}
    assert outcomes["goal_score"]["planned"]["pairs"][0]["significant"]
    terms = [term["name"] for term in outcomes["goal_score"]["terms"]]
    assert terms == ["condition[secret-rich]", "moves_score", "before.age"]
    assert outcomes["moves_score"]["planned"]["covariates"] == []
    assert (outcomes["load.how"]["planned"]["pairs"], outcomes["load.how"]["unanswered"]) == ([], 0)

    people = [row["participant"] for row in read_table(folder / "report", "scores.csv")]
    rows = [f"{name.lower()};private words;{n % 3},5" for n, name in enumerate(people[1:])]
    table = "\n".join(["Participant;text;insight", *rows, "P404;;1"])
    (folder / "coded.csv").write_text(table, "utf-8-sig")
    printed = run("analyse", folder, "--simulated").stdout
    assert f"match nobody, and are left out: row {len(people) + 1}." in printed
    assert not any(b"P404" in path.read_bytes() for path in (folder / "report").rglob("*.*"))
    scores = read_table(folder / "report", "scores.csv")
    assert [row["Insight"] for row in scores[:3]] == ["", "0.5", "1.5"]
    assert "private" not in (folder / "export/own_scores.csv").read_text()
    run("analyse", folder / "export")
    assert read_table(folder / "report", "scores.csv") == scores
    for row, message in ((rows[0], "rows 2 and"), (f"{people[0]};;good", "'good' .* not a number")):
        (folder / "coded.csv").write_text(f"{table}\n{row}")
        with pytest.raises(UserError, match=f"coded.csv.*{message}"):
            run("analyse", folder, "--simulated")


def test_an_export_whose_points_or_rows_were_changed_is_refused(study):
    with serving(study) as site:
        Person(site).finish()
    run("export", study.folder)
    file = study.folder / "export/responses.csv"
    file.write_text(file.read_text().replace(",a|b,", ",a,"))
    with pytest.raises(UserError, match="value '1' contradicts the answer and its key"):
        run("analyse", study.folder / "export")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.integers(1, 2), min_size=1, max_size=3), max_size=3), st.data())
def test_always_before_holds_under_every_shuffle(sizes, data):
    names = iter(range(99))
    order = [[[Block("task", str(next(names))) for _ in range(n)] for n in e] for e in sizes]
    blocks = shuffled_blocks(order, 0)
    later = data.draw(st.sets(st.sampled_from(blocks))) if blocks else set()
    in_every_order = set(blocks)
    for seed in range(60):
        own = shuffled_blocks(order, seed)
        assert Counter(own) == Counter(blocks)
        in_every_order &= set(own[: min(map(own.index, later), default=len(own))])
    assert set(always_before(order, later)) == in_every_order
