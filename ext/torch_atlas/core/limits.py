"""These limit what users hand us. Each is far above real use, and whatever exceeds it is refused at once."""

MEGABYTE = 1024 * 1024

#: A snapshot or benchmark file.
STORED_FILE_BYTES = 500 * MEGABYTE
#: Entries of one table, op set or backend config.
REGISTRY_ENTRIES = 100_000
#: Levels of one quantization pattern.
PATTERN_DEPTH = 32
#: Characters of a name that a user types.
NAME_LENGTH = 1_000
#: Importing one of the user's modules, or calling one of their functions.
USER_CODE_SECONDS = 300.0
#: The cache folder. Past this, the parts that were used longest ago go.
CACHE_BYTES = 500 * MEGABYTE
#: An op-set file, and the levels of its JSON or YAML.
OP_SET_FILE_BYTES = 20 * MEGABYTE
OP_SET_DEPTH = 32
#: Keys and values of its JSON or YAML, with aliases written out; lines and cells of its Markdown or reST.
OP_SET_VALUES = 500_000
OP_SET_DOCUMENT_CELLS = 300_000
#: The files that its Markdown or reST includes.
OP_SET_INCLUDES = 1_000
#: The config.json of a checkpoint.
MODEL_CONFIG_BYTES = 20 * MEGABYTE
#: One attempt to export, load and run a model on a runtime, in CPU time.
TRIAL_SECONDS = 1800.0
#: The reports of one project; and of each its size, its calls and packages, and the characters of one text.
REPORTS = 32
REPORT_BYTES = 20 * MEGABYTE
REPORT_CALLS = 20_000
REPORT_PACKAGES = 50
REPORT_TEXT = 1_000
#: Elements of the largest tensor in a benchmark.
BENCHMARK_ELEMENTS = 2**27
