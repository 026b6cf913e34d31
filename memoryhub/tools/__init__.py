"""All that is known of each coding tool: what it loads, where it cuts, and its settings. No Django here."""
