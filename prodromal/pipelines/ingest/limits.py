"""The sizes past which an ingest is refused. A download 100 times ADNI's is well inside them."""

GIB = 2**30

MAX_FILE_BYTES = 8 * GIB
MAX_DOWNLOAD_BYTES = 64 * GIB
MAX_FILES = 20_000
MAX_COLUMNS = 20_000
MAX_FOLDER_DEPTH = 16
# A zip of zips of gzipped tables is three deep.
MAX_ARCHIVE_DEPTH = 3
# Tables shrink up to about a hundredfold; only padding shrinks further.
MAX_EXPANSION = 400
ALWAYS_EXPANDS_TO = 16 * 2**20
