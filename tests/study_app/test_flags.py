"""Pastes, automated browsers and reloads are recorded, shown, and exclude only by the plan."""

import json
import re
import shutil

import pytest

from osf.errors import UserError
from study_app.export.folder import export_study
from study_app.study import load_study
from tests.commands import run
from tests.study_app.people import Person, answer_to, monitor_of, serving
from tests.study_app.servers import Server
from tests.study_app.studies import READY, read_table, rewrite, write_study
from tests.study_app.tabs import FAST_CLIPS, last_answer
from tests.study_app.test_upgrade import STORED, link_of

CLEAN = {"pastes": 0, "automated": False, "reloads": 0}
PEOPLE = {"clean": {}, "bot": {"automated": True}, "paster": {"pastes": 2}, "lost": {"reloads": 3}}
POSTER_AGAINST_FIRST_FRAME = """async (video) => {
    const poster = Object.assign(new Image(), { src: video.poster });
    await poster.decode();
    while (video.readyState < 2) await new Promise(requestAnimationFrame);
    const [a, b] = [poster, video].map((source) => {
        const context = new OffscreenCanvas(160, 210).getContext("2d");
        context.drawImage(source, 0, 0, 160, 210);
        return context.getImageData(0, 0, 160, 210).data;
    });
    return a.reduce((sum, value, place) => sum + Math.abs(value - b[place]), 0) / a.length;
}"""


def take_part(site, name, flags):
    """With these flags on the page of the agent choice."""
    person = Person(site, link_of(name))
    while person.step != "end/completed":
        timing = answer_to(person.page)["timing"] | CLEAN
        person.answer(timing=timing | flags if person.step == "choice/1" else timing)
    return person


def flags_in(export):
    rows = read_table(export, "participants.csv")
    return {row["participant"]: (row["automated"], row["pastes"], row["reloads"]) for row in rows}


def test_flags_reach_the_monitor_and_the_export(tmp_path, url):
    study = write_study(tmp_path, READY)
    with serving(study, url) as site:
        people = {name: take_part(site, name, flags) for name, flags in PEOPLE.items()}
        assert "paste" in people["clean"].pages[0]["body"]
        assert people["bot"].stored["consent"].automated is None
        ids = [person.row.id for person in people.values()]
        table = re.search(r'(?s)id="flags".*?</table>', monitor_of(site, study).get("").text)[0]
    assert [name for name in PEOPLE if name in table] == ["bot", "paster", "lost"]
    export = export_study(study, url)
    expected = [("0", "0", "0"), ("1", "0", "0"), ("0", "2", "0"), ("0", "0", "3")]
    assert flags_in(export) == dict(zip(ids, expected, strict=True))
    pasted = [row for row in read_table(export, "private/free_text.csv") if row["pastes"] != "0"]
    assert [row["participant"] for row in pasted] == [ids[2]]


@pytest.mark.long
def test_a_flag_excludes_only_where_the_plan_says_so(tmp_path):
    with serving(write_study(tmp_path, READY)) as site:
        names = {take_part(site, name, flags).row.id: name for name, flags in PEOPLE.items()}

    def excluded(rules):
        rewrite(tmp_path, f"{READY}[analysis.exclusions]\nmax_failed_attention = 2\n{rules}")
        printed = run("analyse", tmp_path).stdout
        scores = read_table(tmp_path / "report", "scores.csv")
        return {names[r["participant"]]: r["excluded"] for r in scores if r["excluded"]}, printed

    nobody, printed = excluded("")
    assert nobody == {}
    assert "The browser of 1 analysed participant reported" in printed
    assert "Pasted text,analysed" in (tmp_path / "report/appendix/flags.csv").read_text("utf-8")
    some, printed = excluded("automated = true\nmax_pastes = 0\nmax_reloads = 3")
    assert some == {"bot": "automated", "paster": "pastes"}
    assert "The browser of" not in printed
    method = " ".join((tmp_path / "report/results.txt").read_text("utf-8").split())
    assert "who pasted into text answers, or who reloaded a page more than 3 times" in method

    table = tmp_path / "export/participants.csv"
    table.write_text(table.read_text("utf-8").replace("automated", "gone"), "utf-8")
    with pytest.raises(UserError, match="needs one column named 'automated'"):
        run("analyse", tmp_path / "export")


def test_what_the_consent_page_does_not_mention_is_not_recorded(tmp_path):
    frozen_earlier = load_study(shutil.copytree(STORED, tmp_path / "old"))
    for study in (frozen_earlier, write_study(tmp_path / "new", f'{READY}consent.flags = ""')):
        with serving(study) as site:
            person = take_part(site, "newcomer", {"automated": True, "pastes": 1, "reloads": 1})
            assert "paste" not in json.dumps(person.pages)
            assert flags_in(export_study(study))[person.row.id] == ("", "", "1")
    study = rewrite(
        study.folder, f'{READY}consent.flags = ""\n[analysis.exclusions]\nmax_pastes = 1'
    )
    with pytest.raises(UserError, match=r"max_pastes: .* only if the consent page"), serving(study):
        pass


def test_the_browser_counts_pastes_through_a_reload_and_shows_a_first_frame(small_copy, new_tab):
    tab = new_tab()
    page = tab.page
    page.add_init_script(FAST_CLIPS)
    with Server(small_copy) as server:
        tab.open(server.url).answer_until("instructions")
        page.wait_for_function("document.querySelector('video').poster")
        difference = page.locator("video").evaluate(POSTER_AGAINST_FIRST_FRAME)
        assert difference < 3
        tab.answer_until("choice/1")
        reason = page.get_by_label("Why did you choose it?")
        for _ in range(2):
            page.reload()
            tab.fill()
            reason.press_sequentially("typed")
            for key in "acv":
                reason.press(f"Control+{key}")
        tab.go_on()
        stored = last_answer(server)
        assert (stored["pastes"], stored["reloads"], stored["automated"]) == (2, 2, 1)
        tab.answer()
        assert last_answer(server)["pastes"] == 0
