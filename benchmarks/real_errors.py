"""Whether published error bars help: Auto with and without them, on three public tables.

The tables are not shipped. Save these files from GitHub in one directory:

    astrobayes/BMAD         data/Section_10p1/M_sigma.csv and data/Section_10p2/HR.csv
    rmcelreath/rethinking   data/WaffleDivorce.csv

Then run `python -m benchmarks.real_errors DIRECTORY`. Each table is read as `vrm fit` would read it.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import yaml

from benchmarks.timing import VRM_COMMAND
from vrmfuzzy._utils.formatting import format_number
from vrmfuzzy.experiments.report.formatting import format_mean_interval
from vrmfuzzy.metrics import METRICS

TASKS = [("M_sigma", "obsy"), ("HR", "HR"), ("HR", "Type"), ("WaffleDivorce", "Divorce")]
MODELS = {"errors ignored": {"use_errors": False}, "errors used": {"use_errors": True}}


def run_study(path: Path, target: str, n_splits: int, output_directory: Path) -> list[str]:
    """Run the study of one table and target in `output_directory`, and return its row of results."""
    config_path = output_directory / f"{path.stem}_{target}.yaml"
    dataset = {"name": "table", "path": str(path.resolve()), "target": target}
    config = {"repeats": n_splits, "dataset": dataset, "model": {"estimator": "auto"}, "models": MODELS}
    config_path.write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")
    if status := subprocess.run(
        [*VRM_COMMAND, "run", config_path, "--out", output_directory], stdout=sys.stderr
    ).returncode:
        raise SystemExit(status)
    metrics = json.loads((output_directory / config_path.stem / "metrics.json").read_text("utf-8"))
    metric, (setting,) = metrics["metric"], metrics["settings"]
    means = [format_number(model[metric]["mean"]) for model in setting["models"].values()]
    difference = format_mean_interval(setting["pairs"][0]["difference"], "+")
    return [path.stem, f"{target} ({METRICS[metric].label})", *means, difference]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--splits", type=int, default=40)
    parser.add_argument("--out", type=Path, default=Path("build/real_errors"), help="output directory")
    args = parser.parse_args()
    paths = {name: args.directory / f"{name}.csv" for name, _ in TASKS}
    if missing_files := [path.name for path in paths.values() if not path.is_file()]:
        parser.error(f"{args.directory} is missing {', '.join(missing_files)}. See --help for their sources.")

    args.out.mkdir(parents=True, exist_ok=True)
    rows = [run_study(paths[name], target, args.splits, args.out) for name, target in TASKS]
    header = ["table", "target", *MODELS, "difference [95% interval]"]
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
