"""`python -m maquette` is the `maquette` command."""

from maquette._command import main

if __name__ == "__main__":
    main()
