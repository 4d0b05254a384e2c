"""The suffixes by which recordings are known in a folder."""

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".mkv", ".webm"})
AUDIO_SUFFIXES = VIDEO_SUFFIXES.union(".wav .rf64 .w64 .aif .aiff .flac .ogg .oga .opus .mp3 .sph .m4a .aac".split())
