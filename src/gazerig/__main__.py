"""`python -m gazerig` is the `gazerig` command."""

from gazerig.cli.app import main

if __name__ == "__main__":
    main()
