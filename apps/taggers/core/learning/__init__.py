"""What the engines that learn by gradient descent share: `semi-crf`, `neural-crf`, `bilstm` and `transformer`."""
