"""The command that gathers the scores of some checkpoints into one file."""

import argparse
import json
import shlex
import sys
from pathlib import Path

from systematicity._runs.stored import describe_hardware
from systematicity.cmnist import PRESETS, Run, StoredRuns, load_digits, load_run
from systematicity.cmnist.digits import fingerprint
from systematicity.cmnist.shipped import changes, write_scores

PRESET = "long"


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m systematicity.cmnist.store",
        description=f"Keep the scores of checkpoints of the {PRESET} preset, finished or not, "
        "with the commands that make them. Run it on the machine that trained them.",
    )
    add = parser.add_argument
    add("file", type=Path, help="the JSON file to write")
    add("checkpoints", type=Path, nargs="+", help="files of python -m systematicity.cmnist")
    add("--replay", type=Path, required=True, help="a short run on the bundled digits")
    add("--device", default="cpu", help="the device that trained them; default: cpu")
    options = parser.parse_args(arguments)
    try:
        runs = [load_run(path) for path in (*options.checkpoints, options.replay)]
        command = _commands(runs, options.file.name, options.device)
        stored = StoredRuns(command, describe_hardware(options.device), tuple(runs[:-1]), runs[-1])
        write_scores(options.file, stored, PRESETS[PRESET])
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def _commands(runs: list[Run], file: str, device: str) -> str:
    """A line that trains each run into a folder of its own, and one that stores them all."""
    lines, paths, sample = [], [], fingerprint(load_digits())
    for folder, run in enumerate(runs):
        words = ["--preset", PRESET, "--networks", run.architecture, "--seeds", str(run.seed)]
        words += ["--out", f"runs/{folder}", "--device", device]
        if run.digits_hash != sample:
            words += ["--mnist", "MNIST"]
        for name, value in changes(run, PRESETS[PRESET]).items():
            words += ["--set", f"{name}={json.dumps(value)}"]
        lines.append(f"python -m systematicity.cmnist {shlex.join(words)}")
        paths.append(f"runs/{folder}/{PRESET}-{run.architecture}-{run.seed}.npz")
    words = [file, *paths[:-1], "--replay", paths[-1], "--device", device]
    return "\n".join([*lines, f"python -m systematicity.cmnist.store {shlex.join(words)}"])


if __name__ == "__main__":
    sys.exit(main())
