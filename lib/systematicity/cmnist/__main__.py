"""The long run: train networks from the command line, saving after every epoch."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from systematicity._guards.arguments import choice, integers
from systematicity.cmnist import PRESETS, Preset, load_digits, train
from systematicity.cmnist.networks import ARCHITECTURES


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m systematicity.cmnist",
        description="Train on Compositional MNIST. After an interruption, the same command "
        "carries on from the last whole epoch. Printed errors are relative to those before "
        "training. Open the results with cmnist.load_run.",
    )
    add = parser.add_argument
    add("--preset", choices=list(PRESETS), default="book", help="default: book")
    add("--mnist", metavar="FOLDER", help="full MNIST; default: a sample of 5,000 digits")
    add("--out", metavar="FOLDER", type=Path, default="cmnist-runs", help="default: %(default)s")
    pair = ["dense", "split"]
    add("--networks", nargs="+", choices=ARCHITECTURES, default=pair, help="default: dense split")
    add("--seeds", nargs="+", type=int, default=[0], metavar="SEED", help="default: 0")
    add("--device", default="cpu", help="cpu (the default), cuda, cuda:1, ...")
    changes = "change settings, in JSON: epochs=5 reuse_images=true"
    add("--set", nargs="+", action="extend", default=[], metavar="NAME=VALUE", help=changes)
    return parser


def _changed(preset: Preset, changes: list[str]) -> Preset:
    settings = asdict(preset)
    for change in changes:
        name, _, text = change.partition("=")
        choice("--set", name, settings)
        try:
            settings[name] = json.loads(text.lower())
        except ValueError:
            raise ValueError(f"--set {change} needs a value such as 0.5, true or [[3,3]]") from None
    return Preset(**settings)


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    try:
        preset = _changed(PRESETS[options.preset], options.set)
        seeds, digits = integers("--seeds", options.seeds), load_digits(options.mnist)
        for seed in seeds:
            for name in options.networks:
                path = options.out / f"{options.preset}-{name}-{seed}.npz"
                run = train(
                    name, preset, seed=seed, digits=digits, device=options.device, checkpoint=path
                )
                for head, error in enumerate(run.relative_test_error[-1]):
                    print(
                        f"{path.name}, {'non-' * head}systematic head: "
                        f"train error {run.relative_train_error[-1, head]:.3f}, "
                        f"test error {error:.3f}, "
                        f"numbers right {run.test.number_accuracy[-1, head]:.1%}, "
                        f"dead units {run.test.dead_fraction[-1, head]:.1%}",
                        flush=True,
                    )
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to carry on.", file=sys.stderr)
        return 130
    except (OSError, TypeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
