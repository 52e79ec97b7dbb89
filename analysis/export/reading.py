"""Reading an export folder."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from analysis.export import earlier, schema
from analysis.export.checks import check_phase, check_whole_files
from analysis.export.csv_file import MEND, CsvFile, read_text
from analysis.export.plan_faults import check_plan
from analysis.export.schema import DESIGN_FILE, PARTICIPANTS_FILE, RESPONSES_FILE, DesignRecord
from analysis.export.within import met_in_turn
from analysis.plan import FLAG_RULES
from osf.errors import UserError


@dataclass(frozen=True)
class Export:
    """A checked export, with only the rows of the design's phase.

    Missing text is "", and a missing number is NaN.
    """

    design: DesignRecord
    participants: pd.DataFrame
    """Indexed by participant."""
    responses: pd.DataFrame
    own_scores: dict[str, "pd.Series[float]"] = field(default_factory=dict)
    """The researcher's own scores, by outcome and participant, and within subjects condition."""
    unmatched_scores: list[int] = field(default_factory=list)
    """The numbers of the rows in the table of those scores that match no participant."""

    @cached_property
    def periods(self) -> pd.DataFrame:
        """The `period` and `stimulus_set` of each participant in each condition that they met.

        Within subjects, period 0 stands for the blocks outside the repeat, under the group's name.
        """
        met = met_in_turn(self.participants)
        if within := self.design.within:
            first = met[(met["period"] == 1) & (met["condition"] != "")]
            outside = first.assign(condition=first["condition"].map(within.group_of), period=0)
            met = pd.concat([outside, met]).sort_index(kind="stable")
        return met.set_index("condition", append=True)


def read_export(folder: Path) -> Export:
    design = _read_design(folder / DESIGN_FILE)
    plans = filter(None, (design.plan, design.frozen_plan))
    flags = {flag for plan in plans for flag in plan.exclusions.flag_limits()}
    # Times may be removed before publishing, and a flag matters only if a rule goes by it.
    optional = {"finished_at", "pseudonym", *FLAG_RULES} - flags
    optional |= set() if design.within else {"periods_completed", "period"}
    people = CsvFile(folder / PARTICIPANTS_FILE, optional)
    responses = CsvFile(
        folder / RESPONSES_FILE, {"position", *optional, *earlier.absent_columns(design)}
    )
    check_whole_files(people, responses, design)
    people.rows = people.rows[people.rows["phase"] == design.phase]
    responses.rows = responses.rows[responses.rows["participant"].isin(people.rows["participant"])]
    earlier.convert_tables(people, responses, design)
    check_phase(people, responses, design)
    earlier.check_progress(people, responses, design)
    return Export(
        design,
        people.rows.drop(columns="finished_at").set_index("participant").sort_index(),
        responses.rows.sort_values(["participant", "block", "item"], ignore_index=True),
    )


def _read_design(path: Path) -> DesignRecord:
    try:
        content = json.loads(read_text(path))
        if content["format"] > schema.EXPORT_FORMAT:
            raise UserError(
                f"{path} has export format {content['format']}, and this osf-study reads up to "
                f"{schema.EXPORT_FORMAT}. Upgrade osf-study."
            )
        design = earlier.design_from(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise UserError(f"{path}: {place}: {first['msg']}. {MEND}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not an export's design file. {MEND}") from error
    check_plan(design.plan, design.outline())
    return design
