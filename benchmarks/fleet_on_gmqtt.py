"""The `paddock` command with gmqtt 0.8's public API in place of the link's own packets.

It is the baseline of `fleet_ingest.py --gmqtt`. It neither reconnects nor bounds its buffers.
"""

import asyncio
import runpy

import gmqtt
from gmqtt.mqtt.constants import MQTTv311

from paddock_fleet_protocol import link
from paddock_fleet_protocol.messages import Packet


class GmqttLink(link.Link):
    _client: gmqtt.Client = None

    @property
    def up(self) -> bool:
        return self._client is not None

    def publish(self, packet: Packet, retain: bool = False) -> bool:
        if self.up:
            self._client.publish(packet.topic, packet.payload, qos=packet.qos, retain=retain)
        return self.up

    async def run(self) -> None:
        client = gmqtt.Client(self.client_id)
        client.set_auth_credentials(self.username, self.password)
        client.on_message = lambda _, topic, body, __, flags: self.on_message(
            topic, body, bool(flags["retain"])
        )
        await client.connect(self.broker.host, self.broker.port, version=MQTTv311)
        if self.subscriptions:
            client.subscribe([gmqtt.Subscription(topic, qos=1) for topic in self.subscriptions])
        self._client = client
        self.on_up()
        try:
            await asyncio.Event().wait()
        finally:
            await client.disconnect()


if __name__ == "__main__":
    link.Link = GmqttLink  # type: ignore[misc]
    runpy.run_module("paddock_cli.main", run_name="__main__")
