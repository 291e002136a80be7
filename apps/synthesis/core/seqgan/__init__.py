"""SeqGAN (Yu et al., 2017), conditioned on the label. All but `engine` and `tokens` import torch."""
