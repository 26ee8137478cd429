import shlex
from html.parser import HTMLParser
from pathlib import Path

import pytest

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.report import report
from paddock_bags.explain.timeline import Selection
from paddock_bags.read.locate import locate

COURSE = Path(__file__).parents[4] / "sim/courses/demo.json"


def params(name, text):
    Path(name).write_text(f"/**:\n  ros__parameters:\n    {text}\n")
    return name


def summary_of(run):
    return report(Analysis(locate(Path(run)), Selection()))["summary"]


def test_a_run_gives_its_json_its_picture_and_its_summary(paddock):
    answer = paddock("sim", "task2", COURSE, "--perception", "geometric", "--json")
    run = answer.json
    assert (answer.status, run["task"], run["clean"], run["parked"]) == (0, "task2", True, True)
    assert (run["wrong_side"], run["contacts"], "targets" in run) == (False, 0, False)
    assert Path(run["run_dir"], "path.png").is_file()
    sprint = summary_of(run["run_dir"])["task2"]
    assert (sprint["arrows"], sprint["parked"]) == (["left", "right"], True)
    lengths_m = (
        sprint["gap1_m"],
        sprint["gap2_m"],
        sprint["obstacle2_m"],
        run["obstacle2_measured_m"],
    )
    assert lengths_m == pytest.approx((0.9, 1.05, 0.6, 0.6), abs=0.03)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("sim", "task2", "none.json"), "none.json: cannot be read"),
        (("sim", "task2", COURSE.parents[1] / "arenas/demo.json"), "gap1_m is missing"),
        (("sim", "task2", COURSE, "--set", "task2.mode=fast"), "use planned or rails"),
        (("sweep", "task2", "--seeds", 200_000), "at most 100000"),
    ],
)
def test_bad_input_exits_2_with_the_cause(paddock, arguments, cause):
    answer = paddock(*arguments)
    assert (answer.status, cause in answer.err) == (2, True)


def test_a_sweep_compares_params_draws_each_path_and_explains_a_failure(paddock):
    rails = params("<b>.yaml", "task2: {mode: rails}")
    blind = params("blind.yaml", "faults: {covered_arrow: 2}\n    task2: {back_offs: 0}")
    answer = paddock("sweep", "task2", "--seeds", 2, "--params", rails, blind, "--json")
    rows = [(row["params"], row["runs"], row["clean"]) for row in answer.json["comparison"]]
    assert (answer.status, rows) == (1, [(rails, 2, 2), (blind, 2, 0)])

    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(Path(answer.json["page"]).read_text())
    assert tags.count("polyline") == tags.count("b") == 4

    failed = answer.json["results"][-1]
    assert [bool(result["report"]) for result in answer.json["results"]] == [0, 0, 1, 1]
    assert tags.count("a") == 2
    assert f"seed {failed['seed']}: {failed['reason']}; it ended" in " ".join(answer.err.split())
    assert Path(failed["report"]).parent == Path(failed["run_dir"])
    assert "arrow 2 was not read" in summary_of(failed["run_dir"])["first_problem"]
    again = paddock(*shlex.split(failed["repeat"])[1:], "--json").json
    assert (again["time_s"], again["reason"]) == (failed["time_s"], failed["reason"])


@pytest.mark.slow
def test_the_36_standard_courses_are_clean(paddock):
    sweep = paddock("sweep", "task2", "--json").json
    assert sweep["runs"] == sweep["clean"] == 36
