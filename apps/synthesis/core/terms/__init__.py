"""Private histograms of terms, which the `terms` and `steered` engines share."""
