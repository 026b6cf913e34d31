"""All that is known of each coding tool: what it loads, where it cuts, and its settings. No Django here."""

# The smallest limit on a file, which is OpenClaw's. It is here so that the models need not load the tools.
ANY_FILE_BYTES = 20_000
