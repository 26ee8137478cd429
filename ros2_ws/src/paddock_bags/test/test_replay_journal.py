"""The journal holds plain values, and a replay rebuilds each as its channel declares it."""

from dataclasses import dataclass

import msgspec
import pytest
from staged_run import StagedRun
from typer.testing import CliRunner

from paddock_bags import commands
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.signals import Side
from paddock_ros import topics
from paddock_ros.channels import Call, Channel, Topic
from paddock_ros.codec import as_json
from paddock_ros.journal import Step, StepMaker, pack


@dataclass(frozen=True, kw_only=True)
class Gate:
    side: Side
    posts: tuple[Pose, ...]


GATE = Gate(side=Side.LEFT, posts=(Pose(1.0, 2.0, 0.1),))


def stored(channel, value):
    return pack(StepMaker().step(channel, value, 0.0, []))


@pytest.mark.parametrize(
    ("channel", "value"),
    [
        (Channel[Gate]("gate"), GATE),
        (Topic("/gate", as_json(Gate), topics.ODOM.delivery, ""), GATE),
        (Topic("/gates", as_json(Call[Gate | None]), topics.START.delivery, ""), Call("1", GATE)),
        (topics.FOLLOW_PATH.cancel, Call("1", None)),
    ],
)
def test_a_value_of_another_package_comes_back_with_no_name_of_its_class(channel, value):
    data = stored(channel, value)
    assert b"Gate" not in data
    assert msgspec.msgpack.decode(data, type=Step).value_for(channel) == value


def test_every_topic_and_service_declares_the_type_of_its_values():
    untyped = [topic for topic in topics.TOPICS if topic.value_type is Channel("x").value_type]
    assert untyped == []
    assert topics.PLAN_TOUR.reply.value_type.__args__ == (topics.PLAN.value_type,)


def test_a_class_that_a_journal_names_is_never_looked_up():
    step = Step(0.0, "pose", None, "subprocess.Popen", {"x": 1.0, "args": "true"}, [])
    assert step.value_for(Channel[Pose]("pose")) == Pose(1.0)


def test_a_value_that_does_not_fit_its_channel_is_refused_by_name():
    with pytest.raises(InputError, match="a value on /odom does not fit"):
        Step(0.0, "/odom", None, "", "text", []).value_for(topics.ODOM)


def test_a_run_with_no_journal_is_refused(tmp_path):
    done = CliRunner().invoke(commands.app, ["replay", str(StagedRun(tmp_path).good_run().close())])
    assert (done.exit_code, "it holds no /replay/journal" in done.stderr) == (2, True)
