"""The recorder, and the tools that explain a run."""
