"""What only the stand-alone product needs: `serve` and the health check."""
