"""A regular package, or the one of the same name that Opacus installs would be found first."""
