"""Works out who speaks when, where several people share a microphone."""
