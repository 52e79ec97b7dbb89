"""The cost of an answer with 10 simulated participants stored, and with 10,000.

python -m benchmarks.session_scale STUDY [--stored 10000]

STUDY is a generated study, and is copied. The two SQLite databases take whole sessions in turn,
through all that the server does with a request, commit included.
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from sqlalchemy import delete, func, insert, select

from benchmarks.session_study import open_copy
from study_app.session.visit import Visit
from study_app.store import tables
from tests.study_app.people import Person, answer_to, serving

FEW = 10
MOST_RATIO = 1.25


def take_part(site):
    """The person, and the milliseconds that each of their answers took."""
    person, times = Person(site), []
    quiz = [question.right for question in site.design.session.quiz]
    while "end" not in person.page:
        answer, started = answer_to(person.page, quiz), time.perf_counter()
        person.send("answer", answer=answer)
        times.append(1000 * (time.perf_counter() - started))
    return person, times


def fill(site, size):
    """One finished session, copied with all its answers until there are `size`."""
    model = take_part(site)[0].row
    people, answers = tables.participants, tables.answers
    # Ids are hashes, so that new rows land all over the indexes, as real ones do.
    hashes = [Visit(str(number)).token_hash for number in range(size - 1)]
    with site.database.write() as connection:
        connection.execute(
            insert(people),
            [
                vars(model) | {"id": f"P{each[:12].upper()}", "token_hash": each, "code_hash": each}
                for each in hashes
            ],
        )
        copies = (
            select(people.c.id, *answers.c.values()[1:])
            .join_from(people, answers, answers.c.participant == model.id)
            .where(people.c.id != model.id)
        )
        connection.execute(insert(answers).from_select(answers.c.keys(), copies))
        return connection.scalar(select(func.count()).select_from(answers))


def remove(site, person):
    """So that the small database stays small."""
    with site.database.write() as connection:
        connection.execute(delete(tables.answers).filter_by(participant=person.id))
        connection.execute(delete(tables.participants).filter_by(id=person.id))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--stored", type=int, default=10_000)
    parser.add_argument("--sessions", type=int, default=20, help="timed on each database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        study = open_copy(options.study, Path(scratch))
        sizes = (FEW, options.stored)
        sites = [stack.enter_context(serving(study, f"sqlite:///{scratch}/{n}.db")) for n in sizes]
        rows = [fill(site, size) for site, size in zip(sites, sizes, strict=True)]
        times = ([], [])
        for _ in range(options.sessions):
            for site, taken in zip(sites, times, strict=True):
                person, session = take_part(site)
                taken += session
                remove(site, person.row)
    for size, answers, taken in zip(sizes, rows, times, strict=True):
        print(
            f"{size:,} participants and {answers:,} answers stored: mean {np.mean(taken):.2f} ms "
            f"an answer, median {np.median(taken):.2f}, p95 {np.percentile(taken, 95):.2f}"
        )
    ratio = np.mean(times[1]) / np.mean(times[0])
    print(f"Ratio of the means: {ratio:.2f}; budget {MOST_RATIO}")
    sys.exit(int(ratio > MOST_RATIO))


if __name__ == "__main__":
    main()
