"""Devices and pretrained models, free of Django. Importing any module here does not import torch."""
