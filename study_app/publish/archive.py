"""One zip for a public repository, built from what public.toml lets out."""

import hashlib
import io
import json
import os
import platform
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import Connection

from analysis import results
from analysis.export import schema
from analysis.export.own_scores import with_own_scores, write_own_scores
from analysis.export.reading import Export, read_export
from analysis.report.refit import SCRIPT_FILE, r_script
from analysis.report.text.procedure import design_name
from analysis.report.write import write_report
from analysis.sample import Sample
from osf.errors import UserError, writing_to
from osf.whole_files import write_whole
from stimuli.bundle import Manifest
from study_app.design import Design
from study_app.export.folder import choose_cohort, exported, reading
from study_app.export.tables import write_folder
from study_app.files.private import drafting
from study_app.files.unpacked import CHECKSUMS, VERSIONS
from study_app.publish.libraries import installed_versions, own_requirements
from study_app.publish.materials import materials_page
from study_app.publish.public import PUBLIC_COLUMNS
from study_app.publish.public_export import PublicExport, public_export, public_plan
from study_app.publish.public_study import File, bundle_files, missing_files, study_files
from study_app.publish.redaction import REMOVED, Redaction
from study_app.store import designs, participants, phases
from study_app.store.phases import PREREGISTRATION, Cohort
from study_app.study import Study

_FROZEN_AT = re.compile(r"^Frozen at (\d{4}-\S+) with", re.MULTILINE)
_MEND = "Copy it from the folder that froze the study, or run `osf-study freeze` to write it again."
_LISTED_IDS = re.compile(r'^( +)"ids": \{\r?\n.*?\n\1\}', re.MULTILINE | re.DOTALL)


def write_archive(
    study: Study,
    out: Path,
    database: str | None = None,
    phase: str | None = None,
    keep: Collection[str] = (),
) -> list[str]:
    """Write the zip, and return what the researcher should know before publishing it."""
    with reading(study, database) as connection:
        cohort = choose_cohort(connection, phase, None)
        seen, wording = _as_last_seen(connection, study, cohort)
        everyone = participants.members(connection, *phases.cohorts(connection))
        redaction = Redaction(study, [seen, *designs.stored_designs(connection)], everyone)
        whole, rows = exported(connection, study, cohort)
        public = public_export(whole, list(rows), redaction, keep)
    with writing_to(study.folder), drafting(study.folder) as draft:
        found = _write_export_and_report(study, public, draft)
        written = filter(Path.is_file, [*draft.glob("export/*"), *draft.glob("report/**/*")])
        files = [(path.relative_to(draft).as_posix(), path.read_bytes()) for path in written]
    bundle = study.folder / "bundle"
    files += study_files(study, public_plan(study.analysis, public.ids), redaction)
    files += bundle_files(bundle, seen.manifest, redaction)
    files.append((SCRIPT_FILE, r_script(public.design).encode()))
    files.append(("wording.json", _as_json(redaction.tree(wording, is_wording=True))))
    files.append(("materials.html", materials_page(seen, bundle, redaction).encode()))
    if whole.phase == "main" and (document := _preregistration(study)):
        stated = _FROZEN_AT.search(document)
        if stated and stated[1] != whole.frozen_at and not whole.simulated:
            raise UserError(
                f"{study.folder / PREREGISTRATION} is of the freeze at {stated[1]}, and this main "
                f"phase was frozen at {whole.frozen_at}. {_MEND}"
            )
        files.append((PREREGISTRATION, redaction.text(document).encode()))
    files += _description(found, whole, public, dict(files), missing_files(study))
    write_whole(out, _packed(files))
    return list(_notes(study, whole, public, found))


def _as_last_seen(
    connection: Connection, study: Study, cohort: Cohort
) -> tuple[Design, dict[str, str]]:
    """The design that the cohort's last participant got, and its wording."""
    if not (design_id := phases.latest_design_id(connection, cohort)):
        raise UserError(f"Nobody has taken part in the {cohort.phase} phase yet.")
    current = phases.design_for(connection, study)
    if current.steps_hash != cohort.steps_hash:
        way_out = "Simulate again" if cohort.phase == "simulated" else "Restore them as they were"
        raise UserError(
            f"study.toml and the bundle are no longer those of the {cohort.phase} participants, so "
            f"an archive would not show what they saw. {way_out}."
        )
    seen = designs.load_design(connection, design_id)
    # The database holds a page's text, and only the hashes of its pictures.
    pages = {
        n: p.model_copy(update={"files": current.pages[n].files}) for n, p in seen.pages.items()
    }
    wording = {key: text for key, text in seen.all_wording().items() if key not in seen.later_keys}
    return seen.model_copy(update={"pages": pages}), wording


def _write_export_and_report(study: Study, public: PublicExport, draft: Path) -> results.Results:
    """Write both from the same rows. The report also sums up the answers that are held back."""
    write_folder(public.design, public.rows, draft / "analysed", PUBLIC_COLUMNS)
    write_folder(*public.as_published(), draft / "export", PUBLIC_COLUMNS)
    export = read_export(draft / "analysed")
    if (own := study.analysis.own_scores) and (table := study.folder / own.file).exists():
        export = _with_own_scores(export, table, public)
        write_own_scores(export, draft / "export" / schema.OWN_SCORES_FILE)
    sample = Sample(export, export.design.plan)
    found = results.analyse(sample)
    write_report(found, sample, draft / "report")
    return found


def _with_own_scores(export: Export, table: Path, public: PublicExport) -> Export:
    """Join the researcher's table, which has real ids, to the export, which has numbers."""
    ids = public.ids
    people = export.participants.rename(index={number: id_ for id_, number in ids.items()})
    people["pseudonym"] = people.index.map(public.pseudonyms)
    scores = with_own_scores(replace(export, participants=people), table).own_scores
    return replace(
        export, own_scores={name: own.rename(index=ids, level=0) for name, own in scores.items()}
    )


def _preregistration(study: Study) -> str | None:
    """The preregistration, less the excluded ids and reasons that earlier releases put in it."""
    if not (path := study.folder / PREREGISTRATION).exists():
        return None
    return _LISTED_IDS.sub(rf'\1"ids": "{REMOVED}"', path.read_bytes().decode(errors="replace"))


def _description(
    found: results.Results,
    whole: schema.DesignRecord,
    public: PublicExport,
    files: dict[str, bytes],
    missing: list[str],
) -> Iterator[File]:
    program = {"python": platform.python_version(), "osf-study": version("osf-study")}
    analysis = program | installed_versions(own_requirements()) | found.versions
    yield VERSIONS, _as_json({"generation": found.design.versions, "analysis": analysis})
    templates = Environment(
        loader=PackageLoader("study_app.publish"), undefined=StrictUndefined, trim_blocks=True
    )
    readme = templates.get_template("README.md.j2").render(
        design=found.design,
        design_name=design_name(found.design),
        flow=found.flow,
        withheld=public.withheld,
        missing=missing,
        findings=Counter(whole.unclaimed.values()),
        bundle_hash=Manifest.model_validate_json(files["bundle/manifest.json"]).sha256,
        has_preregistration=PREREGISTRATION in files,
        version=program["osf-study"],
    )
    yield "README.md", f"{readme}\n".encode()


def _notes(
    study: Study, whole: schema.DesignRecord, public: PublicExport, found: results.Results
) -> Iterator[str]:
    path, document = study.folder / PREREGISTRATION, _preregistration(study)
    if whole.phase != "main":
        yield "These are no main-phase data, so there is no preregistration."
    elif document is None:
        yield f"{path} is missing, so the archive has no preregistration. {_MEND}"
    elif whole.frozen_at and whole.frozen_at not in document:
        yield f"{path} does not name {whole.frozen_at}, when this main phase was frozen."
    if missing := missing_files(study):
        yield f"It lacks {', '.join(missing)}, which study.toml names and which were not found."
    if active := sum(arm.in_progress for arm in found.flow.arms):
        yield f"{active} are still taking part, so their rows are not final."
    findings = Counter(whole.unclaimed.values())
    if findings["returned"]:
        yield f"{findings['returned']} returned the study, so it has them only as withdrawals."
    if findings["revoked"]:
        yield (
            f"It holds the answers of {findings['revoked']} whose consent Prolific marks as "
            "revoked. `reconcile` names them. To leave them out, delete them in the monitor."
        )
    asked = (q.id for q in whole.questions if q.block == "demographics" and q.stores != "text")
    if kept := [name for name in asked if name not in public.withheld]:
        yield f"It holds {', '.join(kept)} by person. Check that together they identify nobody."
    if public.withheld:
        yield (
            f"Each person's {', '.join(public.withheld)} are left out, and the report sums them up "
            "by arm. To publish some by person, name them with --keep."
        )


def _as_json(content: object) -> bytes:
    return json.dumps(content, indent=1, ensure_ascii=False).encode()


def _packed(files: Iterable[File]) -> bytes:
    """The zip with its checksums, and with no dates, so that the same study gives the same file."""
    by_name: dict[str, bytes] = {}
    for name, content in files:
        name = Path(os.path.normpath(name)).as_posix()
        if by_name.setdefault(name, content) != content or name == CHECKSUMS:
            raise UserError(f"An archive has a {name} of its own. Rename the study's file.")
    sums = (f"{hashlib.sha256(by_name[name]).hexdigest()}  {name}\n" for name in sorted(by_name))
    by_name[CHECKSUMS] = "".join(sums).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in sorted(by_name):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, by_name[name], zipfile.ZIP_DEFLATED)
    return packed.getvalue()
