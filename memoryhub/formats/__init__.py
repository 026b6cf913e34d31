"""The ways in which agents keep memory in files. Other packages go through `registry`."""
