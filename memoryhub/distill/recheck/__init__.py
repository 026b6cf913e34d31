"""The entries to look at again, each with its evidence. Only a person settles one."""
