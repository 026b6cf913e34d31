"""The option that points a command at a hub on another machine."""

import os
from argparse import ArgumentParser


def configured_hub() -> str:
    return os.environ.get("MEMORYHUB_HUB", "").strip()


def add_hub_option(parser: ArgumentParser) -> None:
    """Add `--hub` to a command. Its value is empty when the hub is this machine's own database."""
    parser.add_argument(
        "--hub",
        metavar="URL",
        default=configured_hub(),
        help="a team's hub, reached with MEMORYHUB_TOKEN; default: MEMORYHUB_HUB",
    )
