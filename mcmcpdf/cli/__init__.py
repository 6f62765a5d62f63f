"""The command line: argument parsing and exit codes. Commands import what they need when they run."""

import os
import sys

from mcmcpdf.run.parallel.environment import ENVIRONMENT
from mcmcpdf.run.parallel.failures import report


def main() -> None:
    """Run the command in `sys.argv`, and turn any failure into one message and an exit code."""
    os.environ.update(ENVIRONMENT)
    from mcmcpdf.cli.app import app

    try:
        app(prog_name="mcmcpdf")
    except Exception as error:
        sys.exit(report(error))
