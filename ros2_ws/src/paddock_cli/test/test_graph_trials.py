"""A sweep's cases, up to the moment at which their nodes would start."""

import pytest

from paddock_cli.sim import ros_backend
from paddock_cli.sim.command import Backend
from paddock_cli.sim.sweeping import try_on_graph
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_sim.task2.course import standard_courses
from paddock_sim.task2.stage import Task2Stage


def test_cases_do_not_share_the_partition_that_the_user_has_set(monkeypatch, tmp_path):
    partitions = []

    def start(commands, _log):
        partitions.append({node.environment.get("GZ_PARTITION", "mine") for node in commands})
        raise InterruptedError

    monkeypatch.setenv("GZ_PARTITION", "mine")
    monkeypatch.setattr(ros_backend, "install", lambda _gui: None)
    monkeypatch.setattr(ros_backend, "Nodes", start)
    settings = changed(Settings(), {"sim.task": "task2", "recorder.runs_dir": str(tmp_path)})
    for course in standard_courses()[:2]:
        with pytest.raises(InterruptedError):
            try_on_graph(Backend.GAZEBO, Task2Stage(settings, course))
    (first,), (second,) = partitions
    assert len({first, second, "mine"}) == 3
