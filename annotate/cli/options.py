"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

overwrite = click.option("--overwrite", is_flag=True, help="Replace an existing output.")
table_out = click.option("--out", type=PATH, help="Also write the scores to this .csv or .json file.")
