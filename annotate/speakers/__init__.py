"""Works out who speaks when. Nothing above this layer asks how a recording was made."""
