import sys

from spotlight.cli import main

raise SystemExit(main(["batch", *sys.argv[1:]]))
