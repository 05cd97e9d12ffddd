"""Signoff as a stand-alone product. Nothing imports this package."""
