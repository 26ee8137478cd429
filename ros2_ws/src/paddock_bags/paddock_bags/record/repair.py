"""Gives a bag that was cut short its index and its `metadata.yaml` again."""

import filecmp
import io
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import yaml
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import make_reader
from mcap.records import Attachment, Metadata
from mcap.writer import Writer

from paddock_bags import run_folder
from paddock_bags.read.bag_files import ZSTD, kind_of
from paddock_bags.read.catalogue import Run, read_run
from paddock_bags.read.locate import Recording, ordered_files
from paddock_bags.read.mcap_file import McapFile
from paddock_bags.read.storage import Definition, Stream
from paddock_bags.record.bag_metadata import FileSpan, count_streams, dump_metadata
from paddock_bags.run_folder import METADATA
from paddock_core.disk import locked, sync
from paddock_core.errors import InputError

CUT_SHORT = "cut short: the recorder was killed, lost power, or was still running when copied"
ORIGINAL_SUFFIX = ".damaged"
_DRAFTS = ".repair"
# More than this after the last whole record is no torn write, and may hold messages.
_TORN_BYTES = 4096


@dataclass(slots=True)
class Repair:
    """What was done. `originals` held bytes that could not be read, so they are kept."""

    path: Path
    messages: int = 0
    rebuilt: list[str] = field(default_factory=list)
    originals: list[str] = field(default_factory=list)
    metadata_rebuilt: bool = False
    closed: bool = False

    @property
    def changed(self) -> bool:
        return bool(self.rebuilt or self.originals or self.metadata_rebuilt or self.closed)


@dataclass(slots=True)
class _Survey:
    source: McapFile
    span: FileSpan
    counts: Counter[int]

    @property
    def sound(self) -> bool:
        return self.source.indexed and not self.source.skipped

    @property
    def lossy(self) -> bool:
        source = self.source
        undeclared = self.counts.keys() - source.streams.keys()
        return bool(source.foreign or source.skipped or source.doubtful or undeclared) or (
            source.unread_bytes > _TORN_BYTES
        )


def repair(recording: Recording, on_file: Callable[[Path], None] = lambda _: None) -> Repair:
    """No original is touched before every new file has been read back."""
    bag = recording.files[0].parent
    if packed := next((file for file in recording.files if file.suffix.lower() == ZSTD), None):
        raise InputError(f"{packed}: it is compressed whole; unpack it with `zstd -d` to repair it")
    if kind_of(recording.files[0]) == ".db3":
        raise InputError(f"{bag}: only MCAP can be repaired; SQLite has `ros2 bag reindex`")
    run = read_run(recording.run) if recording.run else None
    # A file on its own may lie among others that are no part of its bag.
    in_bag = run is not None or recording.path.is_dir()
    try:
        with ExitStack() as stack:
            if run:
                stack.enter_context(locked(run.folder))
            stack.callback(shutil.rmtree, bag / _DRAFTS, ignore_errors=True)
            done = Repair(recording.path)
            surveys = _rebuild(ordered_files(bag) if in_bag else recording.files, done, on_file)
            if in_bag and surveys:
                _rebuild_metadata(bag, surveys, done)
            if run and not run.info.get("ended"):
                _close(run, [survey.span for survey in surveys])
                done.closed = True
            return done
    except BlockingIOError as error:
        raise InputError(f"{recording.path}: it is still being written") from error
    except OSError as error:
        raise InputError(f"{bag}: cannot be repaired: {error.strerror}; nothing is lost") from error


def _rebuild(
    files: tuple[Path, ...], done: Repair, on_file: Callable[[Path], None]
) -> list[_Survey]:
    drafts, surveys = files[0].parent / _DRAFTS, []
    for file in files:
        on_file(file)
        surveys.append(survey := _survey(file))
        if not (survey.sound or survey.source.foreign):
            drafts.mkdir(exist_ok=True)
            _copy(file, drafts / file.name)
            _verify(drafts / file.name, survey)
    if all(survey.source.foreign for survey in surveys):
        raise InputError(f"{files[0]}: not an MCAP file")
    for survey in (survey for survey in surveys if not survey.sound):
        file = survey.source.file
        if survey.lossy:
            done.originals.append(_set_aside(file).name)
        if survey.source.foreign:
            file.unlink()
        else:
            (drafts / file.name).replace(file)
            done.rebuilt.append(file.name)
    sync(files[0].parent)
    done.messages = sum(survey.span.messages for survey in surveys)
    return [survey for survey in surveys if not survey.source.foreign]


def _set_aside(file: Path) -> Path:
    """Never over what an earlier repair set aside, which may hold more."""
    copy, number = file.with_name(file.name + ORIGINAL_SUFFIX), 1
    while copy.exists() and not filecmp.cmp(file, copy, shallow=False):
        number += 1
        copy = file.with_name(f"{file.name}.{number}{ORIGINAL_SUFFIX}")
    if not copy.exists():
        shutil.copyfile(file, copy)
    sync(copy)
    return copy


def _survey(file: Path) -> _Survey:
    source, span, counts = McapFile(file), FileSpan(file.name, 0, 0), Counter[int]()
    for number, _, logged_ns, _, _ in source:
        counts[number] += 1
        if number in source.streams:
            span.start_ns = min(span.start_ns, logged_ns) if span.messages else logged_ns
            span.end_ns, span.messages = max(span.end_ns, logged_ns), span.messages + 1
    return _Survey(source, span, counts)


def _copy(file: Path, draft: Path) -> None:
    with draft.open("wb") as output:
        writer = Writer(output)
        writer.start(profile="ros2", library="paddock")
        schemas: dict[Definition | None, int] = {None: 0}
        channels: dict[int, int] = {}

        def declare(number: int, stream: Stream) -> None:
            if (kind := stream.definition) and kind not in schemas:
                schemas[kind] = writer.register_schema(kind.name, kind.encoding, kind.text)
            channels[number] = writer.register_channel(
                stream.topic, stream.encoding, schemas[kind], dict(stream.metadata)
            )

        def carry_over(opcode: int, body: bytes) -> None:
            fields = ReadDataStream(io.BytesIO(body))
            if opcode == Opcode.METADATA:
                note = Metadata.read(fields)
                writer.add_metadata(note.name, note.metadata)
            else:
                part = Attachment.read(fields)
                times = part.create_time, part.log_time
                writer.add_attachment(*times, part.name, part.media_type, part.data)

        source = McapFile(file, carry_over)
        for number, sequence, logged_ns, published_ns, data in source:
            if number not in channels and number in source.streams:
                declare(number, source.streams[number])
            if number in channels:
                writer.add_message(channels[number], logged_ns, bytes(data), published_ns, sequence)
        for number in sorted(source.streams.keys() - channels.keys()):
            declare(number, source.streams[number])
        writer.finish()  # type: ignore[no-untyped-call]
    sync(draft)


def _verify(draft: Path, survey: _Survey) -> None:
    with draft.open("rb") as file:
        messages = make_reader(file, validate_crcs=True).iter_messages(log_time_order=False)
        if (found := sum(1 for _ in messages)) != survey.span.messages:
            raise InputError(
                f"{survey.source.file}: its copy has {found} of {survey.span.messages} messages, "
                "so it is left as it was"
            )


def _rebuild_metadata(bag: Path, surveys: list[_Survey], done: Repair) -> None:
    spans = [survey.span for survey in surveys]
    streams = [(stream, s.counts[n]) for s in surveys for n, stream in s.source.streams.items()]
    before = _read_metadata(bag)
    listed = before.get("relative_file_paths"), before.get("message_count")
    if done.changed or listed != ([span.name for span in spans], done.messages):
        run_folder.replace_text(
            bag / METADATA, dump_metadata(spans, count_streams(streams), before)
        )
        done.metadata_rebuilt = True


def _read_metadata(bag: Path) -> dict[str, Any]:
    """Empty where it is missing or broken: that is what is being repaired."""
    with suppress(OSError, ValueError, yaml.YAMLError, TypeError, KeyError):
        document = yaml.load((bag / METADATA).read_bytes(), yaml.CSafeLoader)
        return dict(document["rosbag2_bagfile_information"])
    return {}


def _close(run: Run, spans: list[FileSpan]) -> None:
    filled = [span for span in spans if span.messages]
    duration_s = round((filled[-1].end_ns - filled[0].start_ns) / 1e9, 3) if filled else 0.0
    ended = run_folder.wall_time()
    with suppress(ValueError, OverflowError):
        started = datetime.fromisoformat(str(run.info.get("started")))
        ended = (started + timedelta(seconds=duration_s)).isoformat(timespec="seconds")
    ending = {"ended": ended, "end_reason": CUT_SHORT, "duration_s": duration_s}
    run_folder.write_run_info(run.folder, run.info | ending)
