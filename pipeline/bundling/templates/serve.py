"""Serve this folder's model over HTTP. `python serve.py --help` lists the options."""

from pathlib import Path

from PACKAGE.portable.running import commands

if __name__ == "__main__":
    commands.serve(Path(__file__).resolve().parent)
