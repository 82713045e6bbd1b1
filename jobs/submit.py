"""The script for spark-submit. Its arguments are those of `uth`; docs/operations.md shows the whole command."""

from uth_cli.main import main

if __name__ == "__main__":
    main()
