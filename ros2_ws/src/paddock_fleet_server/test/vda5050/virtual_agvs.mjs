// Runs vda-5050-lib's virtual vehicles until standard input closes. The argument lists them.
import vda from "vda-5050-lib";

for (const { serialNumber, x, y, transport } of JSON.parse(process.argv[2])) {
  await new vda.AgvController(
    { manufacturer: "acme", serialNumber },
    { interfaceName: "uagv", vdaVersion: "2.0.0", transport },
    { agvAdapterType: vda.VirtualAgvAdapter },
    { initialPosition: { mapId: "hall", x, y, theta: 0, lastNodeId: "0" }, timeLapse: 8 },
  ).start();
}
process.stdin.on("close", () => process.exit()).resume();
