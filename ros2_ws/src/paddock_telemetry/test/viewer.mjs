// A viewer made of Foxglove's own client and decoders. It obeys JSON lines, and prints what it hears.
import { createInterface } from "node:readline";
import rosmsg from "@foxglove/rosmsg";
import serialization from "@foxglove/rosmsg2-serialization";
import protocol from "@foxglove/ws-protocol";
import WebSocket from "ws";

const [address, origin] = process.argv.slice(2);
const socket = new WebSocket(address, ["foxglove.sdk.v1"], { origin });
const client = new protocol.FoxgloveClient({ ws: socket });
const channels = new Map();
const subscriptions = new Map();

function plain(_, value) {
  if (value instanceof Uint8Array) return { bytes: value.length, first: [...value.slice(0, 2)] };
  if (ArrayBuffer.isView(value)) return [...value];
  return typeof value === "bigint" ? Number(value) : value;
}
const say = (event) => console.log(JSON.stringify(event, plain));
const definitions = (topic) => rosmsg.parse(channels.get(topic).schema, { ros2: true });

// The client knows the protocol only by its older name.
protocol.FoxgloveClient.SUPPORTED_SUBPROTOCOL = "foxglove.sdk.v1";
for (const name of ["serverInfo", "status", "parameterValues"]) {
  client.on(name, (event) => say({ [name]: event }));
}
client.on("close", () => say({ closed: true }));
client.on("error", (error) => {
  throw error;
});
client.on("advertise", (added) => {
  for (const channel of added) channels.set(channel.topic, channel);
  say({ advertised: [...channels.keys()] });
});
client.on("message", ({ subscriptionId, data }) => {
  const found = subscriptions.get(subscriptionId);
  if (found) say({ topic: found.topic, message: found.reader.readMessage(data) });
});

const verbs = {
  subscribe({ topics }) {
    for (const topic of topics) {
      const reader = new serialization.MessageReader(definitions(topic));
      subscriptions.set(client.subscribe(channels.get(topic).id), { topic, reader });
    }
  },
  publish({ topic, message, encoding }) {
    const schemaName = channels.get(topic)?.schemaName ?? "std_msgs/msg/Empty";
    const data =
      encoding === "cdr"
        ? new serialization.MessageWriter(definitions(topic)).writeMessage(message)
        : Buffer.from(JSON.stringify(message));
    const id = client.advertise({ topic, encoding, schemaName });
    client.sendMessage(id, data);
    client.unadvertise(id);
  },
  get: ({ id }) => client.getParameters([], id),
  set: ({ id, name, value }) => client.setParameters([{ name, value }], id),
  stall() {
    socket.pause();
    say({ stalled: true });
  },
  resume: () => socket.resume(),
};
for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  verbs[order.verb](order);
}
process.exit(0);
