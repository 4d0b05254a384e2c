"""The suffixes by which recordings are known in a folder. A file with another suffix is known by its contents."""

VIDEO_SUFFIXES = frozenset(
    ".mp4 .mov .m4v .3gp .3g2 .mkv .webm .ogv .avi .wmv .asf .mts .m2ts .mpg .mpeg .vob .flv .mxf".split()
)
AUDIO_SUFFIXES = VIDEO_SUFFIXES.union(
    ".wav .bwf .rf64 .w64 .aif .aiff .aifc .caf .au .sph .flac .wv .mka .weba".split(),
    ".ogg .oga .opus .spx .mp2 .mp3 .m4a .m4b .aac .ac3 .wma .amr .awb .dss".split(),
)
