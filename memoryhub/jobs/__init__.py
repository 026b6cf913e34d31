"""The cron job, for the folders on the hub's own machine."""
