"""Private generators of synthetic notes. Importing a module at this level does not import torch.

A `Plan` says what to train. `preflight.estimate` tells what it will cost, `training.train` makes a generator's folder,
and `store.load` opens one, to write notes from it or to read its privacy statement.
"""
