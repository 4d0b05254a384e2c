"""Rebuilds every shipped model and every accuracy table."""

# Piper imports onnxruntime itself, so its telemetry has to be off before any recipe is loaded.
import annotate.support.quiet_onnxruntime  # noqa: F401
