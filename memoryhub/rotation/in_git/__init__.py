"""The rules by which the job lives in a git repository. docs/git.md gives them to users."""
