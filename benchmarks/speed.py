"""Times every feature through the library, the command line, bags and the live nodes, in about an hour."""

import subprocess
import sys
from pathlib import Path

import click


@click.command(help=__doc__)
@click.option("--odas", type=Path, help="A checkout of ODAS that has build/bin/odaslive, to time beside.")
def main(odas):
    scripts = {"cpu": ["--odas", odas] if odas else [], "commands": [], "detector": [], "fusion": [], "live": []}
    for name, options in scripts.items():
        print(f"\n## {name}.py\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *options], check=True)


if __name__ == "__main__":
    main()
