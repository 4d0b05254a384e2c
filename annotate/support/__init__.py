"""What every layer needs: errors, safe writing, tables, progress, workers and model files."""
