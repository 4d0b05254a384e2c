"""Decodes audio files and arrays to tracks at 16 kHz."""
