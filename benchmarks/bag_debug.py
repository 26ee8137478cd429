"""`bag-debug` on large bags, beside the plain `mcap` reader that only goes through them.

Each bag is one simulated Task 1 run, repeated until the file has the size asked for. Both
programs run as processes of their own, so their start-up counts. Both have their bytecode cached,
as after `pip install`. The last column is `bag-debug` with `mcap`'s fastest reader, which checks no
checksum, in the place of its own.

With `--pages`, it times `--report` and `bag export` beside the plain `bag-debug` instead.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

PLAIN = """
import sys
from mcap.reader import make_reader
with open(sys.argv[1], "rb") as file:
    print(sum(1 for _ in make_reader(file).iter_messages()))
"""
BAG_DEBUG = "from paddock_bags.cli import debug; debug()"
BAG = "from paddock_bags.cli import main; main()"
WITH_MCAP = """
from mcap import records
from mcap.stream_reader import StreamReader
from paddock_bags.read.mcap_file import McapFile
from paddock_bags.read.storage import Definition, Stream

def messages(self):
    types = {}
    for it in StreamReader(str(self.file)).records:
        if type(it) is records.Message:
            yield it.channel_id, it.sequence, it.log_time, it.publish_time, it.data
        elif type(it) is records.Schema:
            types[it.id] = Definition(it.name, it.encoding, it.data)
        elif type(it) is records.Channel:
            self.streams[it.id] = Stream(it.topic, it.message_encoding, types[it.schema_id])

McapFile.__iter__ = messages
"""
DEMO = Path(__file__).parents[1] / "sim/arenas/demo.json"
BAGS = {
    "camera": "with 10 raw frames a second, zstd, as `record_camera:=true` writes it",
    "camera-plain": "the same, not compressed",
    "signals": "no frames, not compressed",
}
_FRAME_NS = 10**8


@dataclass(frozen=True, slots=True)
class Cost:
    cpu_s: float
    peak_mb: float
    output: str


def measure(*arguments: str | Path) -> Cost:
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def build(run: Path, kind: str, size_mb: int) -> None:
    """Swell the run's own bag. This is a process of its own: a child inherits its parent's peak."""
    import numpy as np
    from mcap.reader import make_reader
    from mcap.writer import CompressionType, Writer

    from paddock_core.vision import Frame
    from paddock_ros import cdr, topics

    with (run / "seed.mcap").open("rb") as file:
        messages = list(make_reader(file).iter_messages())
    # Noise in the low bits, as a camera has: it compresses to about a half.
    noise = np.random.default_rng(1).integers(96, 112, (480, 640, 3), np.uint8)
    frame = topics.IMAGE.codec.encode(Frame(0.0, noise))
    lap_ns = messages[-1][2].log_time + _FRAME_NS
    with (run / "bag/bag_0.mcap").open("wb") as file:
        packing = CompressionType.ZSTD if kind == "camera" else CompressionType.NONE
        writer = Writer(file, compression=packing)
        writer.start("ros2")
        channels = {}
        kinds = {topic.name: topic.codec.type_name for topic in topics.TOPICS}
        kinds |= {channel.topic: schema.name for schema, channel, _ in messages if schema}
        for topic, name in kinds.items():
            schema = writer.register_schema(name, "ros2msg", cdr.schema(name).encode())
            channels[topic] = writer.register_channel(topic, "cdr", schema)
        frame_ns = 0
        for lap in count():
            for _, channel, message in messages:
                now_ns = lap * lap_ns + message.log_time
                if kind != "signals" and now_ns >= frame_ns:
                    writer.add_message(channels[topics.IMAGE.name], now_ns, frame, now_ns)
                    frame_ns = now_ns + _FRAME_NS
                writer.add_message(channels[channel.topic], now_ns, message.data, now_ns)
                if file.tell() >= size_mb * 10**6:
                    writer.finish()  # type: ignore[no-untyped-call]
                    return


def time_pages(run: Path, kind: str, repeat: int) -> None:
    def least(*arguments: str | Path) -> Cost:
        costs = []
        for _ in range(repeat):
            shutil.rmtree(run / "export", ignore_errors=True)
            costs.append(measure("-c", *arguments))
        return min(costs, key=lambda cost: cost.cpu_s)

    plain = least(BAG_DEBUG, run, "--json")
    page = least(BAG_DEBUG, run, "--json", "--report", run / "a.html")
    exported = least(BAG, "export", run, "--out", run / "export", "--json")
    print(
        f"{kind:<13} {json.loads(plain.output)['summary']['duration_s']:>7.0f} "
        f"{plain.cpu_s:>17.1f} {page.cpu_s:>10.1f} {(run / 'a.html').stat().st_size / 1e6:>9.1f} "
        f"{exported.cpu_s:>8.1f} {max(page.peak_mb, exported.peak_mb):>4.0f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mb", type=int, default=1000, help="the size of each bag")
    parser.add_argument("--bag", choices=BAGS, action="append", help=f"only this one of {BAGS}")
    parser.add_argument("--repeat", type=int, default=1, help="take the least of so many times")
    parser.add_argument("--pages", action="store_true", help="time --report and bag export")
    parser.add_argument("--build", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.build:
        build(options.build, options.bag[0], options.mb)
        return
    with TemporaryDirectory() as folder:
        sim = "sim", "task1", DEMO, "--perception", "geometric", "--out", folder, "--json"
        run = Path(json.loads(measure("-m", "paddock_cli.main", *sim).output)["run_dir"])
        file = run / "bag/bag_0.mcap"
        file.rename(run / "seed.mcap")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
        measure("-c", PLAIN, run / "seed.mcap")
        measure("-c", BAG_DEBUG, run / "seed.mcap", "--json")
        if options.pages:
            measure("-c", BAG_DEBUG, run / "seed.mcap", "--json", "--report", run / "a.html")
            print("bag           seconds   bag-debug CPU s   --report   page MB   export   MB")
        else:
            print("bag            messages   mcap CPU s   bag-debug CPU s   ratio   MB   with mcap")
        for kind in options.bag or BAGS:
            measure(__file__, "--build", run, "--bag", kind, "--mb", str(options.mb))
            if options.pages:
                time_pages(run, kind, options.repeat)
                continue
            rounds = [
                (
                    measure("-c", PLAIN, file),
                    measure("-c", BAG_DEBUG, run, "--json"),
                    measure("-c", WITH_MCAP + BAG_DEBUG, run, "--json"),
                )
                for _ in range(options.repeat)
            ]
            sides = zip(*rounds, strict=True)
            plain, ours, library = (min(side, key=lambda c: c.cpu_s) for side in sides)
            messages = int(plain.output)
            assert json.loads(ours.output)["summary"]["messages"] == messages
            assert library.output == ours.output
            print(
                f"{kind:<13} {messages:>9} {plain.cpu_s:>12.1f} {ours.cpu_s:>17.1f} "
                f"{ours.cpu_s / plain.cpu_s:>7.2f} {ours.peak_mb:>4.0f} {library.cpu_s:>11.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
