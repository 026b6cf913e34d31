"""Where each tool keeps its conversations, and how its records read. Nothing here writes to its folders."""
