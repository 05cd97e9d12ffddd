"""Signoff under racing clients while its parts are killed. docs/promises.md describes the run."""
