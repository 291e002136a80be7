#!/usr/bin/env python
"""The same as the `clinsynth` command."""

from clinsynth_web.cli import main

if __name__ == "__main__":
    main()
