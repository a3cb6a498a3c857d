"""`python -m prodromal` is the `prodromal` command."""

from prodromal.cli.main import main

main()
