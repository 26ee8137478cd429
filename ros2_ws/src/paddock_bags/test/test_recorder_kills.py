"""A recorder in real time, killed at random moments."""

import json
import multiprocessing
import os
import random
import signal
import time

import pytest
from staged_run import StagedRun, info, read_files, read_with_all
from typer.testing import CliRunner

from paddock_bags import commands, debug_cli
from paddock_bags.record import bag_writer
from paddock_ros import topics

KILLS = 20
# The recorder dies with these still to come: a rotation, the run's end, and the next folder.
LIFETIME_S = 4.5


def record_and_die(folder, die_after_s, newest_s):
    bag_writer.FILE_NS = 2 * 10**9
    stage = StagedRun(folder, time.monotonic(), tail_s=0.5)
    stage.begin()
    began_s, steps = time.monotonic(), stage.steps
    signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    signal.setitimer(signal.ITIMER_REAL, die_after_s)
    while True:
        newest_s.value = stage.now_s
        stage.wait(0.1)
        if stage.steps == 40:
            stage.end()
        time.sleep(max(0.0, began_s + (stage.steps - steps) / 10 - time.monotonic()))


@pytest.mark.slow
def test_each_of_twenty_kills_leaves_runs_that_open_and_lack_at_most_a_second(tmp_path):
    rng, context = random.Random(1), multiprocessing.get_context("fork")
    newest_s = [context.RawValue("d") for _ in range(KILLS)]
    processes = [
        context.Process(
            target=record_and_die, args=(tmp_path / str(n), rng.uniform(0.01, LIFETIME_S), t)
        )
        for n, t in enumerate(newest_s)
    ]
    for process in processes:
        process.start()
    for number, process in enumerate(processes):
        process.join()
        assert process.exitcode == -signal.SIGKILL
        runs = sorted((tmp_path / str(number)).glob("[!.]*"))
        recorded = [message for run in runs for message in read_files(run)]
        beats_ns = [t for name, t, _ in recorded if name == topics.SERIAL_LINK.name]
        assert max(beats_ns) / 1e9 >= newest_s[number].value - 1
        explained = CliRunner().invoke(debug_cli.app, [str(runs[0]), "--json"])
        assert json.loads(explained.stdout)["summary"]["messages"] == len(read_files(runs[0]))
        assert CliRunner().invoke(commands.app, ["repair", str(runs[-1])]).exit_code == 0
        assert info(runs[-1])["ended"]
    assert read_with_all(runs[-1])
