"""Reads and writes each kind of label file. A file's suffix names its kind."""
