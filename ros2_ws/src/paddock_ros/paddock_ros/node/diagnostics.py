"""Publishes `/diagnostics` from a node that is there anyway."""

from paddock_ros.channels import Topic, relative
from paddock_ros.derived import UNPUBLISHED, HealthMonitor
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process


def publish_diagnostics(process: Process) -> None:
    node, monitor = process.node, HealthMonitor(process.settings)
    host = Host(node, monitor, batched=monitor.inputs)
    latched = [t for t in monitor.inputs if isinstance(t, Topic) and t.delivery.latched]

    def look() -> None:
        for topic in latched:
            if not node.count_publishers(node.resolve_topic_name(relative(topic.name))):
                host.feed(UNPUBLISHED, topic)

    node.create_timer(monitor.period_s, look)
