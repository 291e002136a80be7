"""Text classifiers behind one protocol. Importing any module here imports neither scikit-learn nor torch."""
