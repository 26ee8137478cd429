"""The perception node with the geometric stand-in for its detector."""

from paddock_missions.spec import stage_of
from paddock_perception.observer import Observer
from paddock_ros.node.host import Host, subscribe
from paddock_ros.node.main import Process, run
from paddock_sim.truth import TRUTH
from paddock_sim.vehicle.geometric import GeometricDetector


def start(process: Process) -> None:
    detector = GeometricDetector(process.settings, stage_of(process.settings).blocks)
    subscribe(process.node, TRUTH, detector.truth.add)
    Host(process.node, Observer(process.settings, detector.detect))


def main() -> None:
    run("perception", start)
