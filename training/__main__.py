"""The commands of `training/run`. Each imports PyTorch only when it runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from paddock_cli.car.detect import detect
from paddock_cli.options import notices
from paddock_core.errors import InputError
from paddock_perception.detector.loading import DEFAULT_MODEL

Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1)]
Device = Annotated[str, typer.Option(help="cpu, or a GPU such as cuda:0.")]
Threads = Annotated[int, typer.Option(min=1, max=256)]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the result goes.")]

app = typer.Typer(
    help="Train, fine-tune and export card detectors. `python` and `pytest` run here too.",
    add_completion=False,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
)


@app.command()
def train(
    seed: Seed = 0,
    effort: Annotated[
        float, typer.Option(min=0.01, max=4, help="Scales pictures and steps alike.")
    ] = 1.0,
    base: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A model to train further.")
    ] = None,
    out: Out = Path("build/model"),
    checkpoints: Annotated[
        Path, typer.Option(metavar="DIR", help="A stopped run resumes from here.")
    ] = Path("build/training"),
    device: Device = "cpu",
    threads: Threads = 1,
) -> None:
    """Train Paddock's own detector on rendered pictures."""
    from training import recipe
    from training.export import save_model, weights_digest

    name, command = f"seed-{seed}-effort-{effort:g}", f"--seed {seed} --effort {effort:g}"
    if base:
        _refuse_overwriting(base, out)
        digest = weights_digest(base)
        name, command = f"{name}-base-{digest}", f"{command} --base <weights {digest}>"
    _prepare(device, threads, out)
    checkpoints /= name
    checkpoints.mkdir(parents=True, exist_ok=True)
    networks = recipe.train(seed, effort, device, checkpoints, base)
    save_model(*networks, out, f"training/run train {command}")
    print(f"wrote the model to {out}; the checkpoints in {checkpoints} can be deleted")


@app.command()
def finetune(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="FOLDER...", help="Folders named by card, a YOLO data set, or recorded runs."
        ),
    ],
    out: Out = Path("build/finetuned"),
    base: Annotated[
        Path, typer.Option(metavar="DIR", help="The model to start from.", show_default="shipped")
    ] = DEFAULT_MODEL,
    steps: Annotated[int, typer.Option(min=10, max=100_000)] = 1500,
    seed: Seed = 0,
    class_names: Annotated[str, typer.Option(help="As in 99=bullseye,L=left.")] = "",
    device: Device = "cpu",
    threads: Threads = 1,
) -> None:
    """Fine-tune Paddock's own detector on your pictures."""
    from training.own_pictures import own_pictures

    _refuse_overwriting(base, out)
    pictures = [picture for folder in folders for picture in own_pictures(folder, class_names)]

    from training.finetuning import fine_tune

    _prepare(device, threads, out)
    fine_tune(pictures, base, out, steps, seed, device)
    print(f"wrote the model to {out}; try it with `paddock detect --model {out} IMAGE`")


@app.command()
def scenes(
    out: Out = Path("build/scenes"),
    count: Annotated[int, typer.Option(min=10, max=1_000_000)] = 20_000,
    seed: Seed = 0,
) -> None:
    """Draw labelled scenes, as a YOLO data set."""
    from training.scenes import write_scenes

    print(f"wrote {write_scenes(out, count, seed)}")


@app.command()
def yolo(
    data: Annotated[Path, typer.Argument(metavar="DATA.yaml", help="From `scenes`, or your own.")],
    weights: Annotated[
        str, typer.Option(help="A .pt file to fine-tune, or an architecture to start afresh.")
    ] = "yolov8n.yaml",
    epochs: Annotated[int, typer.Option(min=1, max=10_000)] = 30,
    size: Annotated[int, typer.Option(min=64, max=2048, help="Pictures' side, in px.")] = 320,
    out: Out = Path("build/yolo"),
    seed: Seed = 0,
    device: Device = "cpu",
    threads: Threads = 1,
) -> None:
    """Train or fine-tune a YOLO with Ultralytics (AGPL-3.0), and export it."""
    from training.yolo import export_yolo, train_yolo

    _prepare(device, threads, out)
    best = train_yolo(data, weights, epochs, size, out, seed, device, threads)
    print("wrote", best, *export_yolo(best, size), sep="\n  ")


@app.command()
def export(
    weights: Annotated[Path, typer.Argument(metavar="WEIGHTS.pt")],
    size: Annotated[
        int | None, typer.Option(min=64, max=2048, help="In px.", show_default="as trained")
    ] = None,
) -> None:
    """Export YOLOv8 weights for ONNX Runtime and NCNN, beside the .pt file."""
    from training.yolo import export_yolo

    print("wrote", *export_yolo(weights, size), sep="\n  ")


app.command()(detect)


def _refuse_overwriting(base: Path, out: Path) -> None:
    if out.resolve() == base.resolve():
        raise InputError(f"--out {out} would overwrite the model that it starts from")


def _prepare(device: str, threads: int, out: Path) -> None:
    """Whatever would fail after hours of training fails now."""
    import cv2
    import torch

    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"--device {device} cannot be used: {error}") from error
    out.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    torch.set_num_threads(threads)


if __name__ == "__main__":
    try:
        app(prog_name="training/run")
    except (InputError, OSError) as error:
        notices.print(f"training/run: {error}", style="red")
        sys.exit(2)
