"""Writing the report's folder."""

import base64
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape
from pydantic import TypeAdapter

from analysis import formats
from analysis.report import earlier
from analysis.report.contents import Contents
from analysis.report.earlier import APPENDIX, APPENDIX_TABLES
from analysis.report.figures import plots
from analysis.report.tables.study import scores
from analysis.report.tables.table import latex
from analysis.report.text import procedure, sentences
from analysis.report.text.audit import audit_sentences
from analysis.report.text.flow import flow_sentences
from analysis.report.text.method_tests import further_tests, tests_that_ran
from analysis.report.text.notices import notices
from analysis.report.text.outcome import frozen_sentences
from analysis.report.text.summary import summary
from analysis.results import Results
from analysis.sample import Sample
from analysis.stats.hypotheses import levels_of
from osf.digits import significant
from osf.errors import UserError, writing_to

_SYMBOL = re.compile(r"\b(M|SD|Mdn|OR|dz|[FUWHdgnprt])(?= (=|&lt;|&gt;) |\(\d)")
_UNBROKEN = re.compile(r"<i>\w+</i>\S* (=|&lt;|&gt;) \S+|[\d.]+% CI \[[^\]<]*\]")


def write_report(results: Results, sample: Sample, folder: Path) -> Path:
    """Write the report and return its page. All is made before an earlier report is replaced."""
    if not earlier.may_hold_a_report(folder):
        raise UserError(f"{folder} holds something other than a report. Pick another with --out.")
    files = _files(results, sample)
    with writing_to(folder):
        for stale in earlier.tables_and_figures(folder):
            stale.unlink(missing_ok=True)
    for name, content in files.items():
        with writing_to(path := folder / name):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / "index.html"


def _files(results: Results, sample: Sample) -> dict[str, str | bytes]:
    templates, contents = _templates(results), Contents(results, sample)
    files: dict[str, str | bytes] = {
        earlier.RESULTS_FILE: TypeAdapter(Results).dump_json(results, indent=2),
        "scores.csv": scores(sample).as_csv(results.simulated),
        **_table_files(contents, templates, results.simulated),
    }
    images, folders = {}, {"figures": contents.main_figures, APPENDIX: contents.further_figures}
    with plots.figure_style():
        for folder, figures in folders.items():
            for name, figure in ((name, figure) for name, figure in figures() if figure):
                if results.simulated:
                    plots.mark_simulated(figure)
                files[f"{folder}/{name}.pdf"] = plots.rendered(figure, "pdf")
                images[name] = base64.b64encode(plots.rendered(figure, "svg")).decode()
    text = {
        "methods": _method_paragraphs(results, templates),
        "further_tests": list(further_tests(results)),
        "summary": list(summary(results)),
        "notices": list(notices(results)),
        "attrition": flow_sentences(results),
        "frozen": frozen_sentences(results),
        "sections": contents.sections,
    }
    files["results.txt"] = templates.get_template("results.txt.j2").render(text)
    files[f"{APPENDIX}/results.txt"] = templates.get_template("appendix.txt.j2").render(text)
    files["index.html"] = templates.get_template("index.html").render(
        text,
        tables={table.name: table for table in (*contents.main_tables, *contents.further_tables)},
        outcome_tables=contents.outcome_tables,
        images=images,
    )
    return files


def _table_files(
    contents: Contents, templates: Environment, simulated: bool
) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    as_latex = templates.get_template("table.tex.j2")
    for table in (table for table in contents.main_tables if table.rows):
        files[f"tables/{table.name}.csv"] = table.as_csv(simulated)
        files[f"tables/{table.name}.tex"] = as_latex.render(table=table)
    further = [table for table in contents.further_tables if table.rows]
    files |= {f"{APPENDIX}/{table.name}.csv": table.as_csv(simulated) for table in further}
    # LaTeX holds only so many floats that wait for a place.
    files[APPENDIX_TABLES] = "\\clearpage\n".join(as_latex.render(table=table) for table in further)
    return files


def _method_paragraphs(results: Results, templates: Environment) -> list[str]:
    design = results.design
    methods = templates.get_template("methods.txt.j2").render(
        design_name=procedure.design_name(design),
        counterbalancing=list(procedure.counterbalancing(design)),
        factors=levels_of(design.factors),
        compared={agent for picks in results.picks for agent in picks.counts},
        procedure=procedure.procedure(design),
        trials=list(procedure.trial_sentences(design)),
        audit=list(audit_sentences(design)),
        tests=list(tests_that_ran(results)),
    )
    return [" ".join(words) for words in map(str.split, methods.split("\n\n")) if words]


def _typeset(sentence: str) -> Markup:
    """Set a sentence's symbols in italics, and keep each on one line with its value."""
    italic = _SYMBOL.sub(r"<i>\1</i>", str(escape(sentence)))
    return Markup(_UNBROKEN.sub(r'<span class="whole">\g<0></span>', italic))


def _templates(results: Results) -> Environment:
    templates = Environment(
        loader=PackageLoader("analysis.report"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "latex": latex,
        "significant": significant,
        "apa": _typeset,
        "counted": formats.counted,
        "quoted": "“{}”".format,
        "words": formats.words,
        "listed": formats.listed,
        "in_arms": procedure.in_arms,
    }
    design = results.design
    templates.globals |= {
        "results": results,
        "design": design,
        "plan": design.plan,
        "flow": results.flow,
        "SIMULATED": sentences.SIMULATED,
    }
    return templates
