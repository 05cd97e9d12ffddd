"""What only the stand-alone product needs: its commands, backups, health check, metrics and logs."""
