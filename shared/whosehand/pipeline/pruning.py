"""Clears the signatures of models that are gone."""

from contextlib import suppress

from whosehand.catalogue import job_models, signatures
from whosehand.catalogue.database import Catalogue
from whosehand.errors import UsageError
from whosehand.methods.registry import METHODS, method_for
from whosehand.questions import all_questions
from whosehand.records.inventory import Pruned
from whosehand.records.jobs import Options

_AT_A_TIME = 500  # in one transaction, so that jobs are not held up


def prune(catalogue: Catalogue) -> list[Pruned]:
    """Clear every signature that this release would not use, unless a running job is being done with its model."""
    with catalogue.reading() as connection:
        stored = signatures.count_by_version(connection)
        models, asked = job_models.of_running_jobs(connection), job_models.ever_asked(connection)
    for options in {*asked, *(Options.model_validate({"method": name}) for name in METHODS)}:  # jobs may be pruned
        with suppress(UsageError):  # options that the method refuses have made no signature
            models.add(method_for(options).version)
    analyses = {analysis for question in all_questions().values() for analysis in question.analyses}
    in_use = models | {analysis.version(model) for analysis in analyses for model in models}
    return [Pruned(model=model, signatures=_clear(catalogue, model)) for model in stored if model not in in_use]


def _clear(catalogue: Catalogue, version: str) -> int:
    cleared = 0
    while True:
        with catalogue.writing() as connection:
            count = signatures.drop_some(connection, version, _AT_A_TIME)
        if not count:
            return cleared
        cleared += count
