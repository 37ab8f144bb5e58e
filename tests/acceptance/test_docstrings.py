"""The examples in the docstrings of the Python interface give what they show."""

import doctest
import inspect

from tests.conftest import ROOT
from whosehand import Archive
from whosehand.archive import common, interface, local
from whosehand.questions import all_questions


def test_the_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    with Archive(workers=1) as archive:
        for module in (common, interface, local):
            failed, attempted = doctest.testmod(module, extraglobs={"archive": archive})
            assert (failed, bool(attempted)) == (0, True)


def test_every_question_documents_its_parameters_results_errors_and_an_example():
    for kind in all_questions():
        verb = getattr(Archive, kind)
        parameters = [f"{name}:" for name in inspect.signature(verb).parameters if name != "self"]
        assert [part for part in (*parameters, "Returns:", "Raises:", ">>>") if part not in verb.__doc__] == [], kind
